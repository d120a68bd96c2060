import { expect, it } from 'vitest';
import { Machine } from '../../../../emulator/machine/machine.js';
import { markPhases } from '../../../../emulator/rdna/costs/phase-marks.js';
import { gfxProgram } from '../../../../emulator/rdna/program.js';
import { STORE_LOG_ENTRIES } from '../../../../emulator/simd/call-codes.js';
import { Random } from '../../../../support/random.js';
import { assembleKernel, launchOf } from '../toolchain.js';

/** Phase n is tapped to the nth piece of the buffer. Piece 0 belongs to none. */
const PIECE_BYTES = 128;
const WMMA = 'v_wmma_f32_16x16x16_f16 v[16:23], v[8:15], v[8:15], v[16:23]';

/** Only a store with a scalar base is logged, so the two forms take different ways. */
function storeTo(piece: number, hasScalarBase: boolean) {
  const address = hasScalarBase ? 'v1, v0, s[4:5]' : 'v[2:3], v0, off';
  return `global_store_b32 ${address} offset:${PIECE_BYTES * piece}`;
}

/** The code, and the marks that it should leave. */
function randomTaps(random: Random, unloggedShare: number) {
  const lines: string[] = [];
  const marks: { phase: number; untilWmma: number }[] = [];
  let wmmas = 0;
  for (let store = 0; store < 5 * STORE_LOG_ENTRIES; store++) {
    for (let count = random.integer(0, 2); count > 0; count--, wmmas++) lines.push(WMMA);
    const phase = random.integer(0, 3);
    lines.push(storeTo(phase, !random.chance(unloggedShare)));
    if (phase === 0 || wmmas === (marks.at(-1)?.untilWmma ?? 0)) continue;
    if (marks.at(-1)?.phase === phase) marks.pop();
    marks.push({ phase, untilWmma: wmmas });
  }
  const phases = marks.map(({ phase }) => phase);
  const untilWmmas = marks.map(({ untilWmma }) => untilWmma);
  return { lines: [...lines, WMMA], expected: { phases, untilWmmas, wmmas: wmmas + 1 } };
}

it.each([0, 0.2])(
  'gives each WMMA to the phase that is tapped next, with a share of %d of the stores not logged',
  async (unloggedShare) => {
    const { lines, expected } = randomTaps(new Random(1), unloggedShare);
    const object = await assembleKernel(`s_load_b64 s[4:5], s[0:1], 0
      v_lshlrev_b32 v1, 2, v0
      s_waitcnt 0
      v_add_nc_u32 v2, s4, v1
      v_mov_b32 v3, s5
      ${lines.join('\n')}`);
    const launch = launchOf([new Uint8Array(4 * PIECE_BYTES)], [32, 1, 1], { grid: [2, 1, 1] });
    for (const plainly of [false, true]) {
      const machine = new Machine(gfxProgram(object, 'test', plainly), launch);
      const { base } = machine.device.allocations[0];
      const marks = new Map();
      markPhases(machine.device, marks, (at) => Math.floor((at - base) / PIECE_BYTES) || undefined);
      machine.runAllBlocks();
      machine.release();
      expect([...marks.values()]).toEqual([expected, expected]);
    }
  },
);
