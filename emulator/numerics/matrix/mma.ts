import { cannotRun, type SpliceError } from '../../../support/errors.js';
import { recordCall, recordRunner, type RoutineCall } from '../../simd/routine-calls.js';
import { describeProfile, isRadeonProfile, type Profile } from '../profile.js';
import { simd } from '../../simd/routines.js';
import { f64Mma } from './mma-f64.js';
import {
  describeProductForm,
  PRODUCT_FORMS,
  type Fragment,
  type MmaFunction,
  type ProductForm,
} from './product-form.js';
import { MMA_COLUMNS, mmaOutputs, shapeOf } from './mma-fragments.js';
import { mmaSummation } from './mma-summations.js';
import { plainProduct } from './outputs.js';
import type { Summation } from './summation.js';
import { isMarked, productRecord } from './tile-chain.js';
import { ProductField } from '../../simd/tile-codes.js';

const MODELLED_FORMS = new Set(PRODUCT_FORMS.map(describeProductForm));

function summationOf(profile: Profile, form: ProductForm): Summation | undefined {
  const { a, b, c, d } = form;
  if (a === 'f64' || b === 'f64' || c === 'f64' || d === 'f64') return undefined;
  const summation = mmaSummation(profile, form, { a, b, c, d });
  return summation && { ...summation, flushesResult: form.flushesResult };
}

function undefinedForm(profile: Profile, form: ProductForm): SpliceError {
  const asWmma = isRadeonProfile(profile) && summationOf({ ...profile, name: 'wmma' }, form);
  return cannotRun(
    'undefined-form',
    `the profile ${describeProfile(profile)} does not define ${describeProductForm(form)}`,
    { hint: `These do: --numerics ${asWmma ? 'wmma, ' : ''}sm_90 or exact.` },
  );
}

/** The definition that `mmaFor` is tested against. */
export function plainMma(profile: Profile, form: ProductForm): MmaFunction {
  if (!MODELLED_FORMS.has(describeProductForm(form))) {
    throw cannotRun('undefined-form', `no profile defines ${describeProductForm(form)}`);
  }
  if (form.a === 'f64' && !isRadeonProfile(profile)) return f64Mma(shapeOf(form), form.rounding);
  const summation = summationOf(profile, form);
  if (!summation) throw undefinedForm(profile, form);

  const outputs = mmaOutputs(form, summation);
  const plain = plainProduct(summation);
  return (d, a, b, c) => plain.write(outputs, plain.compute(outputs, a, b, c), d);
}

export interface FastMma extends MmaFunction {
  /**
   * The same as a call on registers, if the form has a SIMD version. It declines, with nothing
   * changed, where an output needs the plain definition.
   */
  readonly asCall?: (d: Fragment, a: Fragment, b: Fragment, c: Fragment) => RoutineCall;
}

/** Callers may pass a fragment with more registers than the form uses. */
const MOST_REGISTERS = 4;

function simdMma(form: ProductForm, summation: Summation): FastMma | undefined {
  const { m, k } = shapeOf(form);
  const record = m === 16 ? productRecord(summation, k, MMA_COLUMNS) : undefined;
  if (!record) return undefined;

  const outputs = mmaOutputs(form, summation);
  const plain = plainProduct(summation);
  const setFragment = (field: ProductField, fragment: Fragment): void => {
    const count = Math.min(fragment.length, MOST_REGISTERS);
    for (let index = 0; index < count; index++) record[field + index] = fragment[index];
  };
  const setOperands: MmaFunction = (d, a, b, c) => {
    setFragment(ProductField.d, d);
    setFragment(ProductField.a, a);
    setFragment(ProductField.b, b);
    setFragment(ProductField.c, c);
  };

  const tryRoutine = recordRunner(simd.mma, record);
  const run: MmaFunction = (d, a, b, c) => {
    setOperands(d, a, b, c);
    if (tryRoutine()) return;
    const marked = outputs.filter(({ row, column }) => isMarked(column, row));
    const results = plain.compute(marked, a, b, c);
    simd.storeMma(record.byteOffset, 0);
    plain.write(marked, results, d);
  };
  const asCall: FastMma['asCall'] = (d, a, b, c) => {
    setOperands(d, a, b, c);
    return recordCall(simd.mma, record);
  };
  return Object.assign(run, { asCall });
}

function buildMma(profile: Profile, form: ProductForm): FastMma {
  const plain = plainMma(profile, form);
  const summation = summationOf(profile, form);
  return (summation && simdMma(form, summation)) ?? plain;
}

const built = new Map<string, FastMma>();

/** Throws if the profile does not define the form. */
export function mmaFor(profile: Profile, form: ProductForm): FastMma {
  const key = `${describeProfile(profile)} ${describeProductForm(form)} ${form.rounding} ${form.flushesResult}`;
  const mma = built.get(key) ?? buildMma(profile, form);
  built.set(key, mma);
  return mma;
}
