import { heapI32 } from '../heap.js';
import { plainProduct } from './outputs.js';
import { ascending } from './summation.js';
import type { Wmma, WmmaForm } from './wmma-form.js';
import { wmmaOutputs, wmmaSummation } from './wmma-layout.js';

/** The definition that `wmmaFor` is tested against. */
export function plainWmma(form: WmmaForm): Wmma {
  const outputs = wmmaOutputs(form);
  const plain = plainProduct(wmmaSummation(form));
  const from = (first: number): number[] =>
    ascending(8).map((register) => first + 4 * form.waveSize * register);
  return (d, a, b, c) =>
    plain.write(outputs, plain.compute(outputs, from(a), from(b), from(c)), from(d));
}

const built = new Map<string, Wmma>();

export function wmmaFor(form: WmmaForm): Wmma {
  const key = JSON.stringify(form);
  const wmma = built.get(key) ?? plainWmma(form);
  built.set(key, wmma);
  return wmma;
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
