import { describeCases } from './assembly.js';

/** Each thread's own word of LDS in v1, and that of a thread of the other wave in v2. */
const twoWaves = {
  threads: 64,
  given: { v1: (thread: number) => 4 * thread, v2: (thread: number) => 4 * (thread ^ 32) },
};
const exchanged = { v3: (thread: number) => thread ^ 32 };
const acrossHalves = {
  code: 'ds_bpermute_b32 v2, v1, v0',
  waveSize: 64 as const,
  given: { v1: (lane: number) => 4 * (lane ^ 32) },
};
const data = [5, 6];
const TWO_LOADS = 'global_load_b32 v2, v1, s[6:7]; global_load_b32 v3, v1, s[6:7] offset:4';
const WMMA_11 = 'v_wmma_f32_16x16x16_f16 v[1:8], v[9:16], v[17:24], v[1:8]';

// prettier-ignore
describeCases({
  'a store, a wait and a barrier are in order': {
    ...twoWaves, code: 'ds_store_b32 v1, v0; WAIT; BARRIER; ds_load_b32 v3, v2', then: exchanged,
  },
  'an LDS store crosses a barrier without its wait': {
    ...twoWaves, code: 'ds_store_b32 v1, v0; BARRIER; ds_load_b32 v3, v2', then: exchanged, findings: ['store-not-waited'],
  },
  'so does a flat store that lands in LDS': {
    ...twoWaves, code: 's_mov_b64 s[8:9], src_shared_base; v_mov_b32 v2, s9; flat_store_b32 v[1:2], v0; BARRIER',
    findings: ['store-not-waited'],
  },
  'a count that leaves only a later load outstanding covers the store': {
    ...twoWaves, code: 'ds_store_b32 v1, v0; ds_load_b32 v4, v1; s_waitcnt lgkmcnt(1); BARRIER', only: 'gfx1100',
  },
  'a count that leaves the store outstanding does not': {
    ...twoWaves, code: 'ds_store_b32 v1, v0; ds_load_b32 v4, v1; s_wait_dscnt 2; BARRIER', only: 'gfx1201',
    findings: ['store-not-waited'],
  },
  'a missing barrier is a race': {
    ...twoWaves, code: 'ds_store_b32 v1, v1; WAIT; BARRIER; ds_store_b32 v1, v0; WAIT; ds_load_b32 v3, v2', findings: ['race-read-write'],
  },
  "what lies between gfx12's signal and wait is not ordered": {
    ...twoWaves, code: 's_barrier_signal -1; ds_store_b32 v1, v0; WAIT; s_barrier_wait -1; ds_store_b32 v2, v0', only: 'gfx1201',
    findings: ['race-write-write'],
  },
  'a wait without a signal never ends': {
    ...twoWaves, code: 's_barrier_wait -1', only: 'gfx1201', error: 'waits at a barrier that it has not signalled',
  },
  'the load that starts a compare-and-swap loop is no race': {
    threads: 64, code: 'global_load_b32 v3, v1, s[6:7]; WAIT; v_mov_b32 v2, v3; global_atomic_cmpswap_b32 v1, v[2:3], s[6:7]', data,
  },
  'a plain load beside other atomics is one': {
    threads: 64, code: 'global_load_b32 v3, v1, s[6:7]; global_atomic_add_u32 v1, v1, s[6:7]', data, findings: ['race-read-write'],
  },
  'a read of LDS that nothing wrote': { code: 'ds_load_b32 v2, v1', findings: ['unwritten-shared-read'] },

  'a register is used before its load is waited for': {
    code: 'global_load_b32 v2, v1, s[6:7]; v_mov_b32 v4, 1; v_add_nc_u32 v3, v2, v4', data, then: { v3: 6 }, findings: ['load-not-waited'],
  },
  'a scalar one too': { code: 's_load_b32 s8, s[6:7], 0; s_add_u32 s9, s8, 1', data, findings: ['load-not-waited'] },
  'loads return in order': {
    code: `${TWO_LOADS}; s_waitcnt vmcnt(1); v_mov_b32 v4, v2`, only: 'gfx1100', data, then: { v4: 5 },
  },
  'the later load is still outstanding': {
    code: `${TWO_LOADS}; s_wait_loadcnt 1; v_mov_b32 v4, v3`, only: 'gfx1201', data, findings: ['load-not-waited'],
  },
  'scalar loads return in any order': {
    code: 's_load_b32 s8, s[6:7], 0; s_load_b32 s9, s[6:7], 4; s_waitcnt lgkmcnt(1); v_mov_b32 v1, s8', only: 'gfx1100', data,
    findings: ['load-not-waited'],
  },

  'a d16 load is used too early': {
    code: 'global_load_d16_b16 v2, v1, s[6:7]; v_add_nc_u32 v3, 1, v2', data, findings: ['load-not-waited'],
  },
  'the other half may be read, and loaded': {
    code: 'global_load_d16_b16 v2, v1, s[6:7]; v_mov_b16 v3.l, v2.h; global_load_d16_hi_b16 v2, v1, s[6:7]', data,
  },
  'but not written': { code: 'global_load_d16_b16 v2, v1, s[6:7]; v_mov_b16 v2.h, v3.l', data, findings: ['load-not-waited'] },
  'a register that the text does not name needs its wait too': {
    code: 's_load_b32 vcc_lo, s[6:7], 0; s_cbranch_vccz 0', data, findings: ['load-not-waited'],
  },
  'loads on two counters can overtake each other': {
    code: 'global_load_b32 v2, v1, s[6:7]; ds_swizzle_b32 v2, v1', data, findings: ['load-not-waited'],
  },

  'a shuffle asks for the other half of a wave64': {
    ...acrossHalves, only: 'gfx1100', then: { v2: (lane) => lane }, findings: ['shuffle-across-halves'],
  },
  'gfx12 gives it': { ...acrossHalves, only: 'gfx1201', then: { v2: (lane) => lane ^ 32 } },
  'code that also swaps the halves knows better': { ...acrossHalves, code: `v_permlane64_b32 v3, v0; ${acrossHalves.code}` },

  'a WMMA under partial EXEC on gfx11': {
    code: `s_mov_b32 exec_lo, 0x7fffffff; ${WMMA_11}`, only: 'gfx1100', findings: ['wmma-partial-exec'],
  },
  'a WMMA under partial EXEC on gfx12': {
    code: 's_mov_b32 exec_hi, 0; v_wmma_f32_16x16x16_f16 v[1:4], v[9:10], v[17:18], v[1:4]', only: 'gfx1201', waveSize: 64,
    findings: ['wmma-partial-exec'],
  },
  'unequal halves of A': { code: WMMA_11, only: 'gfx1100', given: { v9: (lane) => lane }, findings: ['wmma-unequal-halves'] },
  'unequal halves of B': { code: WMMA_11, only: 'gfx1100', given: { v24: (lane) => Number(lane === 31) }, findings: ['wmma-unequal-halves'] },

  'an endless loop ends at the budget': { code: 's_branch -1', error: 'is still running after 10000 instructions' },
  'a trap is a fault': { code: 's_trap 2', error: 'executes a trap' },
  'a wild jump is a fault': { code: 's_mov_b64 s[8:9], 64; s_setpc_b64 s[8:9]', error: 'jumps to 0x40, where no instruction starts' },

  'an instruction that is not modelled is named': {
    code: 'v_cubeid_f32 v1, v1, v1, v1', error: /^test\.hsaco\(case\d+\+0x\w+\): v_cubeid_f32 is not modelled$/,
  },
  'but only if it is reached': { code: 's_branch 2; v_cubeid_f32 v1, v1, v1, v1; v_mov_b32 v1, 3', then: { v1: 3 } },
  'a modifier that is not modelled is named': {
    code: 'ds_add_u32 v1, v1 gds', only: 'gfx1100', error: "the modifier 'gds' of ds_add_u32 is not modelled",
  },
  'a clamp that is not modelled is named': {
    code: 'v_cvt_i32_f32 v1, v1 clamp', error: "the modifier 'clamp' of v_cvt_i32_f32 is not modelled",
  },
  'an operand that is not modelled is named': {
    code: 's_mov_b32 s8, src_shared_limit', error: 'the operand src_shared_limit of s_mov_b32 is not modelled',
  },
  'a hardware id is refused': { code: 's_getreg_b32 s8, hwreg(23)', error: 'this hardware register of s_getreg_b32' },
  'bytes that are no instruction are refused': { code: '.long 0xffffffff', error: /no valid gfx1[12] instruction here/ },
});
