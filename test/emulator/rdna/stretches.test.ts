/** `describeCases` runs each of these in stretches and plainly, and requires the same outcome. */
import { Random } from '../../../support/random.js';
import { describeCases, type Case } from './assembly.js';
import { FORMS_OF, randomCode, randomSources } from './random-code.js';

/** Raise it for a longer search. */
const ROUNDS = Number(process.env.SPLICE_STRETCH_ROUNDS ?? 1);
const FORMS_PER_CASE = 40;

const cases: Record<string, Case> = {};
const random = new Random(1);

for (const only of ['gfx1100', 'gfx1201'] as const) {
  for (const waveSize of [undefined, 64] as const) {
    const forms = Array.from({ length: ROUNDS }, () => FORMS_OF[only]).flat();
    for (let first = 0; first < forms.length; first += FORMS_PER_CASE) {
      cases[`${only} wave${waveSize ?? 32} from ${first}, ${forms[first].split(' ')[0]}`] = {
        code: randomCode(random, forms.slice(first, first + FORMS_PER_CASE), waveSize ?? 32),
        given: randomSources(random),
        descriptor: {
          ...(random.chance(0.3) && { float_denorm_mode_32: 0, float_denorm_mode_16_64: 0 }),
          ...(random.chance(0.3) && only === 'gfx1100' && { ieee_mode: 0 }),
          fp16_overflow: Number(random.chance(0.2)),
        },
        only,
        waveSize,
      };
    }
  }
}

const RAW_DESCRIPTOR = 's_mov_b64 s[8:9], s[6:7]; s_mov_b32 s11, 0x31004000; s_mov_b32 s12, 8';
const DATA = Array.from({ length: 512 }, (_, index) => 0x01010101 * index + 0x80402010);

/** A region's first use declines, so each access is made twice. The loads overwrite their addresses. */
const ACCESSES = `
  v_lshlrev_b32 v1, 4, v0; v_add_co_u32 v2, CARRY, s6, v1; v_add_co_ci_u32 v3, null, s7, 0, CARRY
  global_load_b128 v[2:5], v[2:3], off offset:16; global_load_d16_hi_i8 v6, v1, s[6:7] offset:3
  WAIT; global_store_b64 v1, v[4:5], s[6:7] offset:4; ds_store_b128 v1, v[2:5]; WAIT
  v_mov_b32 v7, v1; ds_load_2addr_b32 v[7:8], v7 offset0:3 offset1:1
  s_mov_b32 s13, 20; scratch_store_b64 off, v[2:3], s13 offset:-4; scratch_load_u16 v9, off, s13 offset:2
  v_mov_b32 v10, v1; buffer_load_b96 v[10:12], v10, s[8:11], s12 offen offset:4
  s_load_b256 s[16:23], s[6:7], s12 offset:4; s_load_b32 s24, s[6:7], 0x12; WAIT
  buffer_store_b64 v[7:8], v1, s[8:11], s12 offen
  v_xor3_b32 v13, v13, s16, s23; v_add3_u32 v14, v14, v10, s24`;

for (const waveSize of [undefined, 64] as const) {
  for (const lanes of [-1, 0x0ff0f0f1]) {
    for (const range of [2048, 300]) {
      const accesses = ACCESSES.replaceAll('CARRY', waveSize ? 'vcc' : 'vcc_lo');
      cases[`memory in wave${waveSize ?? 32}, lanes ${lanes}, a buffer of ${range}`] = {
        code: `${RAW_DESCRIPTOR}; s_mov_b32 s10, ${range}; s_mov_b32 exec_lo, ${lanes}; ${accesses}; ${accesses}`,
        data: DATA,
        dataAfter: 'any',
        waveSize,
      };
    }
  }
}

const countUp = (rounds: number) => `
  s_mov_b32 s8, ${rounds}; v_mov_b32 v2, 0
  1: v_add_nc_u32 v1, 1, v1; global_load_b32 v3, v2, s[6:7] SCOPE; WAIT; v_add_nc_u32 v4, v3, v4
  global_store_b32 v2, v1, s[6:7] SCOPE; s_sub_u32 s8, s8, 1; s_cmp_lg_u32 s8, 0; s_cbranch_scc1 1b`;

/** Each pass shifts the masks, so that every branch goes both ways after its stretches are built. */
const BRANCHES = ['scc0', 'scc1', 'vccz', 'vccnz', 'execz', 'execnz'];
for (const waveSize of [undefined, 64] as const) {
  const skips = BRANCHES.map(
    (condition) => `s_bitcmp1_b32 s8, 1; s_cbranch_${condition} 2f; s_add_u32 s9, s9, s8
      2: s_mul_i32 s9, s9, 3; v_add_nc_u32 v1, s9, v1`,
  );
  cases[`branches in wave${waveSize ?? 32} that go either way`] = {
    code: `s_mov_b32 s8, 64; s_mov_b32 s9, 1; v_mov_b32 v1, 0
      1: s_bfe_i32 exec_lo, s8, 0x10002; s_bfe_i32 exec_hi, s8, 0x10003
      s_and_b32 vcc_lo, s8, 1; s_and_b32 vcc_hi, s8, 16; ${skips.join(';')}
      s_sub_u32 s8, s8, 1; s_cbranch_scc0 1b; s_mov_b64 exec, -1; v_xor_b32 v1, s9, v1`,
    waveSize,
  };
}

describeCases({
  ...cases,
  'waves take turns at the same instruction, in the middle of a stretch': {
    code: countUp(7000).replaceAll('SCOPE', 'glc'),
    then: { v1: 7000 },
    data: [0],
    dataAfter: [7000],
    threads: 64,
    budget: 200_000,
    only: 'gfx1100',
  },
  'the budget ends in the middle of a stretch': {
    code: countUp(100).replaceAll('SCOPE', ''),
    data: [0],
    budget: 203,
    error: /still running after 203 instructions/,
  },
  'a load that is used too early only on the second pass': {
    code: `v_mov_b32 v2, 0; s_mov_b32 s8, 2; s_branch 1f
      1: v_mov_b32 v4, v3; global_load_b32 v3, v2, s[6:7]; s_sub_u32 s8, s8, 1; s_cmp_lg_u32 s8, 0; s_cbranch_scc1 1b`,
    data: [7],
    findings: ['load-not-waited'],
  },
  'a load that is used too early by an instruction like an earlier one': {
    code: `v_mov_b32 v2, 0; v_add_nc_u32 v4, v2, v5; global_load_b32 v3, v2, s[6:7]
      v_add_nc_u32 v6, v2, v3`,
    data: [7],
    findings: ['load-not-waited'],
  },
  'a fault comes before an instruction further on that is not modelled': {
    code: 'v_mov_b32 v2, 64; global_load_b32 v3, v2, s[6:7]; s_ttracedata',
    data: [0],
    error: /reads 4 bytes at offset 64/,
  },
});
