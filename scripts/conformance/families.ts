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
