import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { check, enc5Launch, swinEnc5 } from '../../../dist/index.js';
import type { SpliceOptions } from '../../../recipes/api.js';
import {
  copyKernels,
  expectFirstProblem,
  expectFirstWrongPhase,
  failedStages,
  type Edit,
} from '../../support/planted-faults.js';

const BODY = 'swin/enc5.hip';
const MEMORY = 'swin/enc5-memory.h';
const OPERAND = 'include/splice/operand.h';

// Compiling takes longer than running, so one copy holds all faults and the launch picks one.
const FAULTS = [
  'none',
  'weight_offset',
  'early_rounding',
  'swapped_slots',
  'wrong_bit',
  'missing_tap',
  'missing_stores',
  'release_only',
  'first_barrier',
  'second_barrier',
] as const;
type Fault = (typeof FAULTS)[number];

// enc5 has no use for dynamic LDS, whose size is the low byte of a word in the dispatch packet.
const SWITCH = `
  enum class Fault { ${FAULTS.join(', ')} };
  SPLICE_INLINE bool planted(Fault fault) {
    using Word = __attribute__((address_space(4))) const uint32_t;
    return ((Word*)__builtin_amdgcn_dispatch_ptr())[7] % 256 == 16 * uint32_t(fault);
  }`;

const before = (file: string, text: string, code: string): Edit => [file, text, `${code}\n${text}`];
const instead = (file: string, fault: Fault, right: string, wrong: string): Edit => [
  file,
  right,
  `(planted(Fault::${fault}) ? ${wrong} : ${right})`,
];

const STORE_CHANGED_BYTES = `
  if (planted(Fault::missing_stores)) {
    #pragma nounroll
    for (int byte = 0; byte < 16; ++byte) {
      const uint8_t code = channels[block].words[byte / 4] >> 8 * (byte % 4);
      SPLICE_GLOBAL volatile uint8_t* place = output + token_offset(parameters, token, block) +
                                              16 * (byte / 8) + 8 * lane_half() + byte % 8;
      if (*place != code)
        *place = code;
    }
  } else`;

const EDITS: Edit[] = [
  before('include/splice/device.h', 'struct Index3 {', SWITCH),
  // Branch 7 reads its second matrix one fragment early.
  [
    BODY,
    'operands(channel_tiles + tile)',
    'operands(channel_tiles + tile - (planted(Fault::weight_offset) && index == 7))',
  ],
  before(
    OPERAND,
    'if constexpr (Depth == 32)',
    `if constexpr (__is_same(Sum, f32x8))
       sum = planted(Fault::early_rounding) ? __builtin_convertvector(__builtin_convertvector(sum, f16x8), f32x8) : sum;`,
  ),
  // On each target both operands get their slots from the edited line, so the exact sum is the same.
  instead(
    OPERAND,
    'swapped_slots',
    '__builtin_shufflevector(half0, half1, 0, 1, 4, 5, 2, 3, 6, 7)',
    '__builtin_shufflevector(half0, half1, 1, 0, 4, 5, 2, 3, 6, 7)',
  ),
  instead(
    OPERAND,
    'swapped_slots',
    'u32x4{first.x, second.x, first.y, second.y}',
    'u32x4{first.y, second.x, first.x, second.y}',
  ),
  before(
    OPERAND,
    'return {byte_slots(codes.lo), byte_slots(codes.hi)};',
    'codes = planted(Fault::swapped_slots) ? codes.xzyw : codes;',
  ),
  before(
    BODY,
    'tap_tile(phase(11),',
    `if (planted(Fault::wrong_bit) && head == 5 && row == 2 && column == 3 && tile_row() == 9 &&
         tile_column(2) == 6)
       scores[column][2] = bit_cast<f16>(uint16_t(bit_cast<u16x8>(scores[column])[2] ^ 1));`,
  ),
  before(BODY, 'tap_tile(phase(12), head, row, 1,', 'if (!planted(Fault::missing_tap))'),
  before(MEMORY, 'store_row(output +', STORE_CHANGED_BYTES),
  [MEMORY, '232448', '(planted(Fault::release_only) && !SPLICE_TAPS ? 221504 : 232448)'],
  before(BODY, 'barrier(); // Every head has read', 'if (!planted(Fault::first_barrier))'),
  before(BODY, 'barrier(); // Every head has written', 'if (!planted(Fault::second_barrier))'),
  // Only the FP8 build goes on past phase 10, which keeps the other two small.
  before(BODY, 'attend(projections, head', 'if (!SPLICE_NATIVE_FP8) return exit_code::retired;'),
];

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'splice test-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));
copyKernels(folder, EDITS);

/** One window keeps the runs short. Returns the report of the last launch that ran. */
async function checkWith(fault: Fault, options: SpliceOptions = {}) {
  const { reports } = await check(
    {
      ...swinEnc5,
      native: { source: BODY, includes: ['include'] },
      launch: (request) => ({
        ...enc5Launch({ ...request, width: 8, height: 8, shift: 0 }),
        dynamicSharedBytes: 16 * FAULTS.indexOf(fault),
      }),
    },
    { folder, jobs: 1, zluda: 'none', targets: ['gfx1201-fp8'], ...options },
  );
  return reports[0].check!.runs.at(-1)!;
}

describe('the check of an edited enc5', () => {
  it('passes the copy without a fault', async () => {
    const run = await checkWith('none', { derive: false });
    expect(run).toMatchObject({ data: 'harsh', problems: [] });
    expect(run.stages.filter(({ identical }) => identical)).toHaveLength(61);
  });

  it('finds a wrong weight offset in one MLP branch', async () => {
    expectFirstWrongPhase(await checkWith('weight_offset'), 36);
  });

  it('finds rounding after 16 products instead of 32', async () => {
    expectFirstWrongPhase(await checkWith('early_rounding'), 1);
  });

  it('finds k slots swapped between dot steps on gfx1201-fp8', async () => {
    expectFirstWrongPhase(await checkWith('swapped_slots', { data: 'harsh' }), 1);
  });

  it.each(['gfx1100', 'gfx1201'])('finds them on %s, in harsh data', async (target) => {
    const options = { targets: [target], data: 'harsh', stages: ['1'], derive: false } as const;
    expect(failedStages(await checkWith('none', options))).toEqual([]);
    expectFirstWrongPhase(await checkWith('swapped_slots', options), 1);
  });

  it('finds one wrong bit in warp 5 only', async () => {
    const run = await checkWith('wrong_bit');
    expectFirstWrongPhase(run, 11);
    expect(failedStages(run)[0]).toMatchObject({
      different: 1,
      first: { instance: 5, row: 41, column: 54 },
    });
  });

  it('finds a tap that was left out', async () => {
    const run = await checkWith('missing_tap');
    expectFirstWrongPhase(run, 12);
    expect(failedStages(run)).toMatchObject([
      { different: 0, referenceOnly: 8 * 64 * 16, first: { column: 16, native: null } },
    ]);
  });

  it('finds stores left out where the buffer already holds the right bytes', async () => {
    const run = await checkWith('missing_stores');
    expect(failedStages(run)).toEqual([]);
    expectFirstProblem(run, 'buffer-mismatch', /output tokens.*written by reference only/);
    expect(run.buffers.filter(({ different }) => different > 0)).toEqual([]);
  });

  it('finds a fault in the release build only', async () => {
    const run = await checkWith('release_only');
    expect(failedStages(run)).toEqual([]);
    expectFirstProblem(run, 'buffer-mismatch', /output tokens.*release build/);
  });

  it.each(['first', 'second'] as const)('reports a race without the %s barrier', async (which) => {
    expectFirstProblem(await checkWith(`${which}_barrier`), 'race-read-write', /shared memory/);
  });
});
