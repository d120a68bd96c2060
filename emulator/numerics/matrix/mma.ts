import { cannotRun, type SpliceError } from '../../../support/errors.js';
import { describeProfile, isRadeonProfile, type Profile } from '../profile.js';
import { f64Mma } from './mma-f64.js';
import { describeMmaForm, MMA_FORMS, type Mma, type MmaForm } from './mma-form.js';
import { mmaOutputs, shapeOf } from './mma-fragments.js';
import { mmaSummation } from './mma-summations.js';
import { plainProduct } from './outputs.js';
import type { Summation } from './summation.js';

const MODELLED_FORMS = new Set(MMA_FORMS.map(describeMmaForm));

function summationOf(profile: Profile, form: MmaForm): Summation | undefined {
  const { a, b, c, d } = form;
  if (a === 'f64' || b === 'f64' || c === 'f64' || d === 'f64') return undefined;
  return mmaSummation(profile, form, { a, b, c, d });
}

function undefinedForm(profile: Profile, form: MmaForm): SpliceError {
  const asWmma = isRadeonProfile(profile) && summationOf({ ...profile, name: 'wmma' }, form);
  return cannotRun(
    'undefined-form',
    `the profile ${describeProfile(profile)} does not define ${describeMmaForm(form)}`,
    { hint: `These do: --numerics ${asWmma ? 'wmma, ' : ''}sm_90 or exact.` },
  );
}

/** The definition that `mmaFor` is tested against. */
export function plainMma(profile: Profile, form: MmaForm): Mma {
  if (!MODELLED_FORMS.has(describeMmaForm(form))) {
    throw cannotRun('undefined-form', `no profile defines ${describeMmaForm(form)}`);
  }
  if (form.a === 'f64' && !isRadeonProfile(profile)) return f64Mma(shapeOf(form));
  const summation = summationOf(profile, form);
  if (!summation) throw undefinedForm(profile, form);

  const outputs = mmaOutputs(form, summation);
  const plain = plainProduct(summation);
  return (d, a, b, c) => plain.write(outputs, plain.compute(outputs, a, b, c), d);
}

const built = new Map<string, Mma>();

/** Throws if the profile does not define the form. */
export function mmaFor(profile: Profile, form: MmaForm): Mma {
  const key = `${describeProfile(profile)} ${describeMmaForm(form)}`;
  const mma = built.get(key) ?? plainMma(profile, form);
  built.set(key, mma);
  return mma;
}
