import { cannotRun, type SpliceError } from '../../../support/errors.js';
import { describeProfile, isRadeonProfile, type Profile } from '../profile.js';
import { simd } from '../simd-kernels.js';
import { widthOf } from './elements.js';
import { f64Mma } from './mma-f64.js';
import { describeMmaForm, MMA_FORMS, type Fragment, type Mma, type MmaForm } from './mma-form.js';
import { MMA_COLUMNS, mmaOutputs, shapeOf } from './mma-fragments.js';
import { mmaSummation } from './mma-summations.js';
import { plainProduct } from './outputs.js';
import type { Summation } from './summation.js';
import { factorCode, isMarked, tileChain } from './tile-chain.js';
import { ElementCode } from './tile-codes.js';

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
  if (form.a === 'f64' && !isRadeonProfile(profile)) return f64Mma(shapeOf(form), form.rounding);
  const summation = summationOf(profile, form);
  if (!summation) throw undefinedForm(profile, form);

  const outputs = mmaOutputs(form, summation);
  const plain = plainProduct(summation);
  return (d, a, b, c) => plain.write(outputs, plain.compute(outputs, a, b, c), d);
}

function simdMma(form: MmaForm, summation: Summation): Mma | undefined {
  const { rows, depth } = shapeOf(form);
  const chain = rows === 16 ? tileChain(summation, depth, MMA_COLUMNS) : undefined;
  if (!chain) return undefined;

  const aCode = factorCode(summation.a, summation);
  const bCode = factorCode(summation.b, summation);
  const sumCode = ElementCode[summation.d];
  const bRegisters = (depth * widthOf(summation.b)) / 128;
  const sumRegisters = widthOf(summation.d) / 8;
  const outputs = mmaOutputs(form, summation);
  const plain = plainProduct(summation);
  const store = (d: Fragment): void => {
    for (let index = 0; index < sumRegisters; index++) simd.storeMmaD(sumCode, d[index], index);
  };

  return (d, a, b, c) => {
    for (let index = 0; index < 2 * bRegisters; index++) simd.loadMmaA(aCode, a[index], index);
    for (let index = 0; index < bRegisters; index++) simd.loadMmaB(bCode, b[index], index);
    for (let index = 0; index < sumRegisters; index++) simd.loadMmaC(sumCode, c[index], index);
    if (!chain()) return store(d);

    const marked = outputs.filter(({ row, column }) => isMarked(column, row));
    const results = plain.compute(marked, a, b, c);
    store(d);
    plain.write(marked, results, d);
  };
}

function buildMma(profile: Profile, form: MmaForm): Mma {
  const plain = plainMma(profile, form);
  const summation = summationOf(profile, form);
  return (summation && simdMma(form, summation)) ?? plain;
}

const built = new Map<string, Mma>();

/** Throws if the profile does not define the form. */
export function mmaFor(profile: Profile, form: MmaForm): Mma {
  const key = `${describeProfile(profile)} ${describeMmaForm(form)} ${form.rounding}`;
  const mma = built.get(key) ?? buildMma(profile, form);
  built.set(key, mma);
  return mma;
}
