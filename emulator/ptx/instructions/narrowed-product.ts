/** A product that ZLUDA's LLVM merges with its conversion to f16. ptx/zluda/fused-products.ts says which. */
import { isFusedWithNarrowing } from '../../../ptx/zluda/fused-products.js';
import { convert, fusedValue } from '../../numerics/arithmetic.js';
import { f16, f32 } from '../../numerics/formats.js';
import { fusedNan } from '../../numerics/nans.js';
import { isRadeonProfile } from '../../numerics/profile.js';
import type { Decoder } from '../decode/decoder.js';
import { define, type Execution, type Operation } from '../decode/execution.js';
import type { FastForm } from '../decode/fast-form.js';
import { flushes } from './float-modes.js';
import { onWords } from './lanewise.js';

function isNarrowed({ type, profile, code, instruction }: Decoder): boolean {
  if (type !== 'f32' || !isRadeonProfile(profile)) return false;
  const { module } = code.entry;
  return isFusedWithNarrowing(module, code.definition, instruction, profile.ignoreDenormal);
}

/** It leaves an f32 that is an f16 already, so the conversion has nothing left to round. */
function roundedToHalf(op: Decoder): Operation {
  const read = flushes(op, 'f32') ? f32.flush : (bits: number): number => bits;
  const hasAddend = op.form.name === 'fma';
  return onWords(op, (a, b, addend) => {
    const c = hasAddend ? addend : 0;
    const [x, y, z] = [a, b, c].map((bits) => f32.decode(read(bits)));
    const sum = fusedValue(f16, x, y, z, 'nearest-even');
    if (Number.isNaN(sum)) return fusedNan(f32, 'amd', a, b, c);
    return convert(f16, f32, f16.encode(sum), 'nearest-even', 'amd');
  });
}

export function unlessNarrowed({ definition, fastForms }: Execution): Execution {
  const plainForms = Object.entries(fastForms).map(([syntax, fast]): [string, FastForm] => [
    syntax,
    (op) => (isNarrowed(op) ? undefined : fast(op)),
  ]);
  return define(
    (op) => (isNarrowed(op) ? roundedToHalf(op) : definition(op)),
    Object.fromEntries(plainForms),
  );
}
