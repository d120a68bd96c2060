import { cannotRun } from '../../../support/errors.js';
import { heapI32 } from '../heap.js';
import type { Wmma, WmmaForm } from './wmma-form.js';

export function wmmaFor(form: WmmaForm): Wmma {
  throw cannotRun('undefined-form', `no model of a ${form.family} WMMA of ${form.a}`);
}

/** gfx11 needs lanes 0-15 of an A or B operand repeated in every further 16 lanes. */
export function operandHalvesAgree(offset: number, registers: number, waveSize: number): boolean {
  const first = offset >>> 2;
  for (let register = first; register < first + registers * waveSize; register += waveSize) {
    for (let lane = 16; lane < waveSize; lane++) {
      if (heapI32[register + lane] !== heapI32[register + (lane & 15)]) return false;
    }
  }
  return true;
}
