/**
 * The conformance cases wrap each instruction form in a tiny kernel. Its operands are every
 * combination of leading edge values (zeros, subnormals, infinities, NaNs with payloads, ties, the
 * overflow points of each narrower type), and then seeded random ones. The `kernels` family holds
 * ten whole kernels, each from nvcc -O3 and -G and from clang -O0 and -O2.
 *
 *   npm run conformance -- float --only '^fma'    compares, and prints each mismatch
 *   npm run conformance:record -- float           records, on a card of compute capability 9.0
 *   npm run conformance:record -- --depth 24 --folder /tmp/deep
 *   npm run conformance -- --folder /tmp/deep
 *
 * A form is usually one line in forms/. A recording holds a fingerprint of each case's code and
 * inputs, so the tests fail until a changed family is recorded again. After editing
 * kernels/kernels.cu, first run compile-kernels.ts.
 *
 * The recordings show an H100 doing the following, where the manual is silent or differs. `sm_90`
 * follows each, and the Radeon profiles do not. Some are the work of the driver's compiler, and may
 * change with it. The emulator's h100-unit.ts has the rules for images.
 * - `mul`, `fma`, `div` and `cvt.f32.f64` with `.ftz` flush a result that is below the least normal
 *   number when rounded with an unlimited exponent.
 * - `cvt.ftz.f16.f32` does not flush its source.
 * - In f16, bf16 and f32 arithmetic, `abs` and `neg` too, a NaN result has all bits set but the
 *   sign.
 * - f64 arithmetic quiets a NaN operand and passes it on: b before c before a, but `div` takes a
 *   first.
 * - `atom.add.f64` does not quiet a NaN in global memory. In shared memory the old value's NaN is
 *   first.
 * - `atom.add.f32` flushes subnormals in global memory, and keeps them in shared memory.
 * - `cvt.f32.f32`, `cvt.f64.f64` and `cvt.f32.bf16` without modifiers keep every bit of a NaN.
 * - `cvt.rna.tf32.f32` only drops a NaN's low 13 bits, so it can become infinite. `.satfinite`
 *   takes one more unit off.
 * - `bfe` and `bfi` on 64 bits do not cut position and length to 8 bits.
 * - Scalar video instructions with `.sat` turn a negative byte or half into the largest value, and
 *   `vadd.u32.u32.u32` on a word wraps. With `.min` or `.max`, a sum or difference is first cut to
 *   a signed word.
 */
import type { Case } from './case.js';
import { caseOfForm } from './form-case.js';
import type { Form } from './form.js';
import { approximateForms } from './forms/approximate.js';
import { compareForms } from './forms/compare.js';
import { convertForms } from './forms/convert.js';
import { floatForms } from './forms/float.js';
import { imageForms } from './forms/image.js';
import { integerForms } from './forms/integer.js';
import { matrixForms } from './forms/matrix.js';
import { memoryForms } from './forms/memory.js';
import { texelForms } from './forms/texel.js';
import { videoForms } from './forms/video.js';
import { warpForms } from './forms/warp.js';
import { kernelCases } from './kernel-cases.js';

const FORMS: Readonly<Record<string, () => Form[]>> = {
  integer: integerForms,
  float: floatForms,
  convert: convertForms,
  compare: compareForms,
  video: videoForms,
  warp: warpForms,
  memory: memoryForms,
  matrix: matrixForms,
  image: imageForms,
  texel: texelForms,
  approximate: approximateForms,
};

/** Each has a recording of its own. */
export const FAMILIES = [...Object.keys(FORMS), 'kernels'];

/** @param depth Multiplies the number of random samples. The committed recordings have depth 1. */
export function* casesOf(family: string, depth = 1): Generator<Case> {
  if (!FAMILIES.includes(family)) throw new Error(`the families are ${FAMILIES.join(', ')}`);
  if (family === 'kernels') yield* kernelCases();
  else for (const form of FORMS[family]()) yield caseOfForm(form, depth);
}
