/** How each profile adds up each `mma` form. */
import { loweringOf } from '../../../ptx/zluda/matrix-forms.js';
import type { Profile, RadeonProfile } from '../profile.js';
import { isFloatElement, isFp8 } from './elements.js';
import type { ProductForm } from './product-form.js';
import { shapeOf } from './mma-fragments.js';
import { ascending, type ElementTypes, type StepName, type Summation } from './summation.js';
import { loweredToDot2, loweredToWmma, summedInDoubles } from '../../zluda/mma-lowering.js';

function oneStep(form: ProductForm, types: ElementTypes, step: StepName): Summation {
  const order = ascending(shapeOf(form).k);
  return { ...types, step, stepLength: order.length, order: () => order, running: types.d };
}

function integerSummation(form: ProductForm, types: ElementTypes): Summation {
  return oneStep(form, types, form.satfinite ? 'saturating' : 'wrapping');
}

/** The H100 has no instruction for the first two cases: they follow the code that ptxas emits. */
function h100Summation(form: ProductForm, types: ElementTypes): Summation {
  const whole = oneStep(form, types, 'h100');
  if (form.shape === 'm8n8k4') {
    const inF32 = { ...whole, step: 'adding', running: 'f32' } as const;
    return types.d === 'f16' ? { ...inF32, stepLength: 2 } : { ...inF32, addsCLast: true };
  }
  if (isFp8(types.a)) {
    const all = whole.order(0);
    const order = [...all.filter((k) => !(k & 2)), ...all.filter((k) => k & 2)];
    const stepLength = all.length / 2;
    return { ...whole, stepLength, order: () => order, widening: 'converted', addsCLast: true };
  }
  return whole;
}

function zludaSummation(
  { target, f16Reference }: RadeonProfile,
  form: ProductForm,
  types: ElementTypes,
): Summation | undefined {
  const shape = shapeOf(form);
  const layouts = [form.aLayout ?? 'row', form.bLayout ?? 'col'] as const;
  const saturation = form.satfinite ? 'satfinite' : undefined;
  const kind = loweringOf({ family: 'mma', ...shape, types, layouts, saturation, sparse: false });
  if (kind === 'wmma' && f16Reference && types.a === 'f16') return summedInDoubles(types);
  if (kind === 'wmma') return loweredToWmma(target, types, shape.k);
  if (kind === 'dot2') return loweredToDot2(target, types);
  return kind === 'integer' ? integerSummation(form, types) : undefined;
}

/** Undefined if the profile does not define the form. */
export function mmaSummation(
  profile: Profile,
  form: ProductForm,
  types: ElementTypes,
): Summation | undefined {
  if (profile.name === 'zluda') return zludaSummation(profile, form, types);
  if (!isFloatElement(types.a)) return integerSummation(form, types);
  switch (profile.name) {
    case 'sm_90':
      return h100Summation(form, types);
    case 'exact':
      return { ...oneStep(form, types, 'exact'), running: 'f32' };
    case 'wmma':
      if (form.a === 'tf32' || form.shape === 'm8n8k4') return undefined;
      return loweredToWmma(profile.target, types, shapeOf(form).k);
  }
}
