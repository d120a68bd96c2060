/** assembly.ts shows that no effect is missing. These cases pin that none is spurious, and the rest. */
import { describe, expect, it } from 'vitest';
import { Code } from '../../../emulator/rdna/code.js';
import type { RegisterUse } from '../../../emulator/rdna/effects.js';
import { FloatMode } from '../../../emulator/rdna/float-mode.js';
import { opcodeFor, supportedGfxInstructions } from '../../../emulator/rdna/opcodes/index.js';
import { Sgpr } from '../../../emulator/rdna/registers.js';
import { build } from './toolchain.js';

const NAMES = { [Sgpr.vcc]: 'vcc', [Sgpr.exec]: 'exec', [Sgpr.scc]: 'scc', [Sgpr.m0]: 'm0' };

/** `v4*2` is two registers from v4, and parentheses mark an implicit use. */
function spelled(uses: readonly RegisterUse[]) {
  const names = uses.map(({ type, index, count, position, half }) => {
    const first = type === 'vgpr' ? `v${index}` : (NAMES[index] ?? `s${index}`);
    const name = `${first}${count > 1 ? `*${count}` : ''}${half ? `.${half}` : ''}`;
    return position === undefined ? `(${name})` : name;
  });
  return names.join(' ');
}

type Row = [text: string, writes: string, reads: string, rest?: object];

function describeRows(processor: string, rows: Row[]) {
  describe(processor, async () => {
    const object = await build('test.s', rows.map(([text]) => text).join('\n'), processor);
    const mode = new FloatMode(0, object.family);
    rows.forEach(([text, writes, reads, rest = {}], index) =>
      it(text, () => {
        const { effects } = Code.of(object, 32).decode(index, mode);
        expect([spelled(effects.writes), spelled(effects.reads)]).toEqual([writes, reads]);
        expect(effects).toMatchObject(rest);
      }),
    );
  });
}

// prettier-ignore
describeRows('gfx1100', [
  ['v_add_f32 v1, s2, v3', 'v1', 's2 v3 (exec)', { class: 'vector', isTranscendental: false, counters: [] }],
  ['v_fmac_f32 v1, v2, v3', 'v1', 'v2 v3 (v1) (exec)'],
  ['v_rcp_f32 v1, v2', 'v1', 'v2 (exec)', { isTranscendental: true }],
  ['v_fma_mixhi_f16 v1, v2, v3, 1.0', 'v1.high', 'v2 v3 (exec)'],
  ['v_add_co_ci_u32 v1, vcc_lo, v2, v3, vcc_lo', 'v1 vcc', 'v2 v3 vcc (exec)'],
  ['v_add_co_u32 v1, null, v2, v3', 'v1', 'v2 v3 (exec)'],
  ['v_div_fmas_f32 v1, v2, v3, v4', 'v1', 'v2 v3 v4 (vcc) (exec)'],
  ['v_cmpx_lt_u32 v1, v2', '(exec)', 'v1 v2 (exec)'],
  ['v_mov_b32 v1, v2 row_shr:1', 'v1', 'v2 (exec)', { mnemonic: 'v_mov_b32' }],
  ['v_dual_mov_b32 v2, v1 :: v_dual_cndmask_b32 v1, v2, v3', 'v2 v1', 'v1 (exec) v2 v3 (vcc) (exec)', { mnemonic: 'v_mov_b32 :: v_cndmask_b32' }],
  ['v_readlane_b32 s1, v2, s3', 's1', 'v2 s3'],
  ['v_swap_b32 v1, v2', 'v1 v2', '(v1) (v2) (exec)'],
  ['v_movrels_b32 v1, v2', 'v1', 'v2 (m0) (exec)', { isIndexed: true }],
  ['v_wmma_f32_16x16x16_f16 v[0:7], v[8:15], v[16:23], v[0:7]', 'v0*8', 'v8*8 v16*8 v0*8 (exec)', { class: 'wmma', reads: [{ position: 1 }, { position: 2 }, { position: 3 }, {}] }],
  ['s_mov_b32 s1, s2', 's1', 's2'],
  ['s_addc_u32 s1, s2, 7', 's1 (scc)', 's2 (scc)'],
  ['s_cmp_eq_u32 s1, s2', '(scc)', 's1 s2'],
  ['s_and_saveexec_b32 s1, vcc_lo', 's1 (exec) (scc)', 'vcc (exec)'],
  ['s_cbranch_vccz 0', '', '(vcc)', { class: 'branch' }],
  ['s_load_b128 s[4:7], s[0:1], 0', 's4*4', 's0*2', { counters: ['scalar'], access: { path: 'scalar', kind: 'load', bytes: 16 } }],
  ['global_load_d16_hi_b16 v1, v2, s[4:5] offset:6', 'v1.high', 'v2 s4*2 (exec)', { counters: ['load'], address: { vector: 2, scalar: 4, offset: 6 } }],
  ['global_store_b64 v[2:3], v[4:5], off', '', 'v2*2 v4*2 (exec)', { counters: ['store'], access: { kind: 'store', bytes: 8 } }],
  ['flat_load_b32 v1, v[2:3]', 'v1', 'v2*2 (exec)', { class: 'global', counters: ['load', 'lds'] }],
  ['buffer_atomic_cmpswap_b32 v[2:3], off, s[4:7], 0 glc', 'v2', 's4*4 (v2*2) (exec)', { counters: ['load'] }],
  ['ds_store_2addr_b64 v1, v[2:3], v[4:5] offset1:1', '', 'v1 v2*2 v4*2 (exec)', { counters: ['lds'], access: { bytes: 8, hasTwoAddresses: true } }],
  ['ds_bpermute_b32 v1, v2, v3', 'v1', 'v2 v3 (exec)', { counters: ['lds'], access: undefined }],
  ['s_waitcnt vmcnt(2) lgkmcnt(1)', '', '', { waits: [{ counter: 'load', remaining: 2 }, { counter: 'lds', remaining: 1 }, { counter: 'scalar', remaining: 1 }] }],
]);

// prettier-ignore
describeRows('gfx1201', [
  ['v_s_rcp_f32 s1, s2', 's1', 's2', { class: 'vector', isTranscendental: true }],
  ['s_barrier_signal_isfirst -1', '(scc)', '', { class: 'barrier' }],
  ['image_sample_lz v1, [v4, v8], s[0:7], s[8:11] dmask:1 dim:SQ_RSRC_IMG_2D', 'v1', 'v4 v8 s0*8 s8*4 (exec)', { counters: ['sample'] }],
  ['global_atomic_pk_add_f16 v[2:3], v4, off', '', 'v2*2 v4 (exec)', { counters: ['store'], access: { kind: 'atomic', bytes: 4 } }],
  ['s_wait_storecnt_dscnt 0x302', '', '', { waits: [{ counter: 'store', remaining: 3 }, { counter: 'lds', remaining: 2 }] }],
]);

it('puts every opcode in the class that its name suggests', () => {
  // The first that fits.
  const patterns = Object.entries({
    wmma: /^v_wmma/,
    wait: /^(s_wait|s_delay_alu|s_clause|s_nop|v_nop|s_sleep|buffer_gl\d_inv|global_(inv|wb))/,
    vector: /^v_/,
    lds: /^ds_/,
    scratch: /^scratch_/,
    global: /^(global|flat|buffer|image)_/,
    scalarLoad: /^s_(buffer_)?load_/,
    barrier: /^s_barrier/,
    branch: /^s_(c?branch|setpc|swappc|call|endpgm)/,
    scalar: /^s_/,
  });
  const misplaced = supportedGfxInstructions.filter(
    (name) => opcodeFor(name)?.class !== patterns.find(([, pattern]) => pattern.test(name))?.[0],
  );
  expect(misplaced).toEqual([]);
});
