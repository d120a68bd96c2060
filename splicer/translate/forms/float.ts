// https://docs.nvidia.com/cuda/parallel-thread-execution/#floating-point-instructions
import type { Operation, Value } from '../ir/graph.js';
import { call, placeholders, pure } from '../ir/operations.js';
import { BF16, F16, F16X2, F32, F64, type ValueType } from '../ir/types.js';
import type { Site } from '../ssa/site.js';
import { widened } from './convert.js';
import {
  asFlushing,
  clamped,
  directedRounding,
  floatType,
  flushed,
  flushesByHand,
  flushesType,
  requireSubnormals,
} from './float-modes.js';
import { giving, onHalves, type Lowering, type Lowerings } from './lowering.js';

type Compute = (site: Site, type: ValueType, sources: readonly Value[]) => Value;

/** For an instruction whose operands all have its type. No Radeon has arithmetic on bf16 pairs. */
function onFloats(compute: Compute): Lowering {
  return giving((site, ...sources) => {
    requireSubnormals(site);
    const isSplit = site.type === 'bf16x2';
    const type = floatType(site, isSplit ? 'bf16' : site.type);
    const one = (...values: Value[]): Value => clamped(site, compute(site, type, values), type);
    return isSplit ? onHalves(site, sources, one) : one(...sources);
  });
}

function flushing(site: Site, operation: Operation, sources: readonly Value[]): Value {
  const { gives } = operation;
  const result = site.build.apply(
    operation,
    ...sources.map((each) => asFlushing(site, each, gives)),
  );
  return asFlushing(site, result, gives);
}

/** One rounding gives the f16, so the conversion that follows has nothing left to do. */
function narrowedProduct(site: Site, sources: readonly Value[]): Value {
  const { build } = site;
  const [a, b, c = build.constant(32, 0)] = sources.map((each) => asFlushing(site, each, F32));
  const half = build.apply(call('fused_to_half', [F32, F32, F32], F16), a, b, c);
  return widened(site, half, F16);
}

/** @param directed The function of the headers that can round in any direction, if there is one. */
function arithmetic(text: string, directed?: string): Compute {
  const compute: Compute = (site, type, sources) => {
    if (site.context.job.narrowedProducts.has(site.instruction))
      return narrowedProduct(site, sources);
    if (type === BF16) {
      const single = compute(
        site,
        F32,
        sources.map((each) => widened(site, each, BF16)),
      );
      return site.build.apply(call('round_to<bf16>', [F32], BF16), single);
    }
    const rounding = directedRounding(site);
    if (rounding && !directed) throw site.refuse('it can only be rounded to nearest');
    const takes = sources.map(() => type);
    if (rounding) return flushing(site, call(`${directed}<${rounding}>`, takes, type), sources);
    const spelt = type === F16X2 && directed === 'subtract' ? 'subtract($0, $1)' : text;
    const commutes = directed === 'add' || directed === 'multiply';
    return flushing(site, pure(spelt, takes, type, { commutes }), sources);
  };
  return compute;
}

const ARITHMETIC = {
  add: arithmetic('$0 + $1', 'add'),
  sub: arithmetic('$0 - $1', 'subtract'),
  mul: arithmetic('$0 * $1', 'multiply'),
  fma: arithmetic('fused($0, $1, $2)', 'fused'),
};

function inSinglesByOpcode(site: Site, sources: readonly Value[]): Value {
  requireSubnormals(site);
  const compute = ARITHMETIC[site.form.opcode as keyof typeof ARITHMETIC];
  return clamped(site, compute(site, F32, sources), F32);
}

const onSinglePairs = giving((site, ...pairs) => {
  const { build } = site;
  const singles = (word: number): Value[] => pairs.map((pair) => build.part(pair, word, 32));
  return build.join([0, 1].map((word) => inSinglesByOpcode(site, singles(word))));
});

const mixed = giving((site, ...sources) => {
  const narrow = floatType(site, site.form.types[1]);
  const singles = sources.map((each) =>
    each.type.bits === 16 ? widened(site, each, narrow) : each,
  );
  return inSinglesByOpcode(site, singles);
});

/** These only move bits, so no mode makes them flush. */
function onSign(text: string): Lowering {
  return onFloats((site, type, sources) => {
    const taken = sources.map((each) =>
      flushesType(site, type) ? flushed(site, each, type) : each,
    );
    return site.build.apply(
      pure(
        text,
        sources.map(() => type),
        type,
      ),
      ...taken,
    );
  });
}

const extreme = onFloats((site, type, given) => {
  const { build, form } = site;
  // LLVM picks one of two bf16 as it is, whatever the mode.
  const isPicked = type === BF16 && flushesType(site, type);
  const sources = isPicked ? given.map((each) => flushed(site, each, type)) : given;
  const name = `${form.opcode}_${site.has('NaN') ? 'or_nan' : 'number'}`;
  const choose = pure(`${name}($0, $1)`, [type, type], type, { commutes: true });
  const magnitudeOf = (value: Value): Value => build.apply(call('magnitude', [type], type), value);
  const compared = site.has('abs') ? sources.map(magnitudeOf) : sources;
  const chosen = compared.reduce((best, next) => flushing(site, choose, [best, next]));
  if (!site.has('xorsign')) return chosen;
  const withSign = call('with_sign_of_product', [type, type, type], type);
  return build.apply(withSign, chosen, ...sources);
});

/** For the narrow forms that have no function of their own. */
function inSingles(site: Site, name: string, type: ValueType, source: Value): Value {
  if (type === F16X2) return onHalves(site, [source], (half) => inSingles(site, name, F16, half));
  const text = type === F32 ? `${name}($0)` : `round_to<${type.name}>(${name}($0))`;
  return site.build.apply(pure(text, [type], type), source);
}

/** The function of ptx-math.h has the instruction's name. Its `_ftz` twin flushes in any mode. */
const approximateWithTwin = onFloats((site, type, sources) => {
  const { opcode, flushes } = site.form;
  if (type === BF16) return inSingles(site, 'ex2_approx_ftz', type, sources[0]);
  const isHalf = opcode === 'ex2' && type.name.startsWith('f16');
  if (type !== F32 && !isHalf) throw site.refuse('ZLUDA has no lowering to follow');
  return site.build.apply(
    call(`${opcode}_approx${flushes ? '_ftz' : ''}`, [type], type),
    ...sources,
  );
});

const approximateInMode = onFloats((site, type, sources) => {
  const { opcode, approximation } = site.form;
  if (type === F64) throw site.refuse();
  // A tiny angle is subnormal once it is counted in turns.
  const suffix = opcode === 'sin' && flushesByHand(site, type) ? '_flushing' : '';
  const text = `${opcode}_${approximation}${suffix}(${placeholders(sources.length)})`;
  return flushing(
    site,
    pure(
      text,
      sources.map(() => type),
      type,
    ),
    sources,
  );
});

export const FLOAT_LOWERINGS: Lowerings = {
  addFloat: onFloats(ARITHMETIC.add),
  subtractFloat: onFloats(ARITHMETIC.sub),
  multiplyFloat: onFloats(ARITHMETIC.mul),
  fma: onFloats(ARITHMETIC.fma),
  onSinglePairs,
  addMixed: mixed,
  fmaMixed: mixed,
  divideFloat: onFloats(arithmetic('$0 / $1')),
  rcp: onFloats(arithmetic('1 / $0')),
  sqrt: onFloats(arithmetic('__builtin_elementwise_sqrt($0)')),
  absFloat: onSign('magnitude($0)'),
  negateFloat: onSign('-$0'),
  copysign: onSign('__builtin_elementwise_copysign($1, $0)'),
  minFloat: extreme,
  maxFloat: extreme,
  minOfThree: extreme,
  maxOfThree: extreme,
  approximateRcp: approximateWithTwin,
  approximateSqrt: approximateWithTwin,
  rsqrt: approximateWithTwin,
  lg2: approximateWithTwin,
  ex2: approximateWithTwin,
  tanh: onFloats((site, type, [source]) => inSingles(site, 'tanh_approx', type, source)),
  sin: approximateInMode,
  cos: approximateInMode,
  divideApproximately: approximateInMode,
  divideInFullRange: approximateInMode,
};
