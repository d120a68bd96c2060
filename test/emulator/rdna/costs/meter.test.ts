import { describe, expect, it } from 'vitest';
import { Machine } from '../../../../emulator/machine/machine.js';
import { bankConflicts } from '../../../../emulator/rdna/costs/bank-conflicts.js';
import { FIGURES } from '../../../../emulator/rdna/costs/figures.js';
import { issueCyclesOf } from '../../../../emulator/rdna/costs/issue-cycles.js';
import { Meter } from '../../../../emulator/rdna/costs/meter.js';
import { isHandOver } from '../../../../emulator/rdna/costs/running-sums.js';
import { gfxProgram } from '../../../../emulator/rdna/program.js';
import { assembleKernel, launchOf } from '../toolchain.js';

async function count(code: string, { blocks = 1, threads = 32, waveSize = 32 } = {}) {
  const object = await assembleKernel(code, waveSize);
  const launch = launchOf([new Uint32Array(1024)], [threads, 1, 1], { grid: [blocks, 1, 1] });
  const machine = new Machine(gfxProgram(object, 'test'), launch);
  const meter = new Meter(machine.device);
  machine.runAllBlocks();
  const execution = meter.finish().get('test')!;
  machine.release();
  const nonzero = (tally: Float64Array) =>
    Object.fromEntries(FIGURES.flatMap((name, at) => (tally[at] ? [[name, tally[at]]] : [])));
  return { ...execution, total: nonzero(execution.total), most: nonzero(execution.mostPerBlock) };
}

describe('the meter', () => {
  it('counts each pass of a loop, nothing that is jumped over, and a VOPD once', async () => {
    // Block n loops n + 1 times.
    const counts = await count(
      `loop:
         v_dual_mov_b32 v1, 0 :: v_dual_mov_b32 v2, 0
         v_wmma_f32_16x16x16_f16 v[16:23], v[8:15], v[8:15], v[16:23]
         s_sub_u32 s2, s2, 1; s_cbranch_scc0 loop
       s_barrier; s_branch done; v_mov_b32 v1, 1; done: s_nop 0`,
      { blocks: 3, threads: 64 },
    );
    const twoWaves = (passes: number, blocks: number) => ({
      instructions: 2 * (4 * passes + 4 * blocks),
      wmma: 2 * passes,
      vector: 2 * passes,
      dualIssue: 2 * passes,
      issueCycles: 2 * (1 + 32) * passes,
      scalar: 2 * passes,
      branch: 2 * (passes + 2 * blocks),
      barrier: 2 * blocks,
      wait: 2 * blocks,
    });
    expect(counts).toMatchObject({ blocks: 3, waves: 6 });
    expect(counts.total).toEqual(twoWaves(1 + 2 + 3, 3));
    expect(counts.most).toEqual(twoWaves(3, 1));
    expect([...counts.executions.slice(0, 9)]).toEqual([12, 12, 12, 12, 6, 6, 0, 6, 6]);
  });

  it('weighs slow vector instructions, and leaves other classes out of the issue cycles', async () => {
    const { total } = await count(
      `v_add_f32 v1, v0, v0; v_rcp_f32 v2, v1; v_exp_f16 v3, v1; v_lshlrev_b64 v[4:5], 1, v[0:1]
       v_mad_u64_u32 v[6:7], null, v0, v0, 0; s_mov_b32 s4, 1; v_mov_b32 v9, 0; ds_load_b32 v8, v9
       s_waitcnt lgkmcnt(0)`,
    );
    expect(total.issueCycles).toBe(1 + 4 + 4 + 2 + 4 + 1);
  });

  it.each([
    ['gfx11', 'v_wmma_i32_16x16x16_iu8', 32],
    ['gfx12', 'v_wmma_f32_16x16x16_f16', 16],
    ['gfx12', 'v_wmma_bf16_16x16x16_bf16', 16],
    ['gfx12', 'v_wmma_f32_16x16x16_fp8_bf8', 8],
    ['gfx12', 'v_wmma_i32_16x16x16_iu8', 8],
  ] as const)("prices %s's %s at %i cycles", (family, mnemonic, cycles) => {
    expect(issueCyclesOf(mnemonic, 'wmma', family)).toBe(cycles);
  });

  it('counts the bytes of active lanes, and those of a scalar load once', async () => {
    const { total } = await count(`s_load_b64 s[4:5], s[0:1], 0; s_waitcnt 0
      v_lshlrev_b32 v1, 4, v0; global_load_b128 v[4:7], v1, s[4:5]
      s_mov_b32 exec_lo, 0x1f; global_load_d16_hi_u8 v8, v1, s[4:5]; s_waitcnt 0
      global_store_b32 v1, v4, s[4:5]`);
    expect(total).toMatchObject({ globalBytesRead: 8 + 32 * 16 + 5, global: 3, scalarLoad: 1 });
  });

  it('finds conflicts at their instructions, loads and stores apart', async () => {
    const { total, conflicts } = await count(`v_lshlrev_b32 v1, 3, v0; v_lshlrev_b32 v2, 7, v0
      ds_store_b32 v1, v0; ds_store_b64 v1, v[0:1]; ds_load_b32 v4, v2 offset:4
      ds_load_2addr_b32 v[6:7], v1 offset1:1; ds_bpermute_b32 v8, v2, v0
      s_mov_b32 exec_lo, 7; ds_load_b32 v9, v2; s_waitcnt 0`);
    expect([...conflicts.slice(2, 9)]).toEqual([1, 0, 31, 2, 0, 0, 2]);
    expect(total).toMatchObject({ ldsStoreConflicts: 1, ldsLoadConflicts: 35, lds: 6 });
  });

  it('counts the conflicts of an instruction that ran free of them before', async () => {
    // Block n has a stride of n words, which conflicts 0, 0, 1, 0, 3, 0 and 1 times.
    const strided = 'v_mul_lo_u32 v1, v0, s2; v_lshlrev_b32 v1, 2, v1; ds_store_b32 v1, v0';
    expect((await count(strided, { blocks: 7 })).total.ldsStoreConflicts).toBe(5);
    // Moved on by one byte, the last lane reaches into the first one's bank.
    const moved = 'v_lshl_add_u32 v1, v0, 2, s2; ds_store_b32 v1, v0';
    expect((await count(moved, { blocks: 5 })).total.ldsStoreConflicts).toBe(3);
  });

  it('sends each lane of a flat load to its space', async () => {
    // Eight lanes read one bank of LDS, and the others read global memory.
    const { total } = await count(`s_load_b64 s[4:5], s[0:1], 0; s_waitcnt 0
      v_mov_b32 v2, s4; v_mov_b32 v3, s5; s_mov_b64 s[6:7], src_shared_base
      s_mov_b32 exec_lo, 0xff; v_lshlrev_b32 v2, 7, v0; v_mov_b32 v3, s7; s_mov_b32 exec_lo, -1
      flat_load_b32 v4, v[2:3]; s_waitcnt 0`);
    expect(total).toMatchObject({ ldsLoadConflicts: 7, globalBytesRead: 8 + 24 * 4 });
  });

  it('counts a wave64 instruction once, and serves its halves apart', async () => {
    const code = 'v_lshlrev_b32 v1, 3, v0; ds_store_b32 v1, v0; s_waitcnt 0';
    const { total } = await count(code, { threads: 64, waveSize: 64 });
    expect(total).toMatchObject({ vector: 1, lds: 1, ldsStoreConflicts: 2 });
  });
});

describe('bank conflicts', () => {
  // Lanes 0 and 20 meet in bank 0, and no other lane is active.
  const pair = { lanes: 1 | (1 << 20), address: (lane: number) => 128 * lane };
  const all = (address: (lane: number) => number) => ({ lanes: -1, address });

  it.each([
    ['one word for all lanes', 'gfx11', true, 4, all(() => 64), 0],
    ['neighbouring bytes of a word', 'gfx11', true, 1, all((lane) => lane), 0],
    ['consecutive b64', 'gfx11', true, 8, all((lane) => 8 * lane), 0],
    ['b64 16 bytes apart', 'gfx12', false, 8, all((lane) => 16 * lane), 2],
    ['consecutive b128 on gfx11', 'gfx11', true, 16, all((lane) => 16 * lane), 0],
    ['rows of 128 bytes', 'gfx12', true, 16, all((lane) => 128 * lane), 4 * 7],
    ['the same, padded by 16', 'gfx12', true, 16, all((lane) => 144 * lane), 0],
    ['a b128 load of lanes 0 and 20 on gfx11', 'gfx11', true, 16, pair, 1],
    ['the same on gfx12', 'gfx12', true, 16, pair, 0],
    ['the same as a store', 'gfx11', false, 16, pair, 0],
  ] as const)('%s', (_, family, loads, bytes, { lanes, address }, expected) => {
    const addresses = Int32Array.from({ length: 32 }, (_, lane) => address(lane));
    expect(bankConflicts({ family, loads, bytes }, addresses, lanes)).toBe(expected);
  });
});

it('tells the hand-over to an inlined callee from its own use of scratch memory', () => {
  expect(isHandOver('scratch_store_b32 off, v0, s0 offset:8 th:TH_STORE_NT')).toBe(true);
  expect(isHandOver('scratch_load_b32 v0, off, off th:TH_LOAD_LU')).toBe(false);
});
