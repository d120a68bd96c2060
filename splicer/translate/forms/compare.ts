// https://docs.nvidia.com/cuda/parallel-thread-execution/#comparison-and-selection-instructions
import type { Value } from '../ir/graph.js';
import { call, pure } from '../ir/operations.js';
import { BOOL, F32, FLOAT_TYPES, U32, unsigned } from '../ir/types.js';
import { isSignedType, type Site } from '../ssa/site.js';
import { asFlushing, floatType, flushesType, requireSubnormals } from './float-modes.js';
import { cppInteger, giving, type Lowerings } from './lowering.js';

const INTEGER_TESTS = {
  ...{ eq: '==', ne: '!=', lt: '<', le: '<=', gt: '>', ge: '>=' },
  ...{ lo: '<', ls: '<=', hi: '>', hs: '>=' },
};

const FLOAT_TESTS = {
  eq: '$0 == $1',
  ne: '$0 < $1 || $0 > $1',
  lt: '$0 < $1',
  le: '$0 <= $1',
  gt: '$0 > $1',
  ge: '$0 >= $1',
  equ: '!($0 < $1 || $0 > $1)',
  neu: '$0 != $1',
  ltu: '!($0 >= $1)',
  leu: '!($0 > $1)',
  gtu: '!($0 <= $1)',
  geu: '!($0 < $1)',
  num: '$0 == $0 && $1 == $1',
  nan: '$0 != $0 || $1 != $1',
};

/** As the manual says, both zeros count as normal. */
const CLASSES = {
  finite: '__builtin_isfinite($0)',
  infinite: '__builtin_isinf($0)',
  number: '!__builtin_isnan($0)',
  notanumber: '__builtin_isnan($0)',
  normal: '__builtin_isfinite($0) && !is_subnormal($0)',
  subnormal: 'is_subnormal($0)',
};

const ONES: Readonly<Partial<Record<string, number>>> = {
  f16: 0x3c00,
  bf16: 0x3f80,
  f32: 0x3f80_0000,
};

function compare(site: Site, type: string, sources: readonly Value[]): Value {
  const float = FLOAT_TYPES[type];
  if (float) {
    requireSubnormals(site);
    const operation = pure(site.choose(FLOAT_TESTS), [float, float], BOOL);
    return site.build.apply(operation, ...sources.map((each) => asFlushing(site, each, float)));
  }
  const side = (text: string): string =>
    isSignedType(type) ? `${cppInteger(site, type)}(${text})` : text;
  const taken = unsigned(site.bitsOf(type));
  const text = `${side('$0')} ${site.choose(INTEGER_TESTS)} ${side('$1')}`;
  return site.build.apply(pure(text, [taken, taken], BOOL), ...sources);
}

/** One outcome, or one for each half of a pair. */
function outcomes(site: Site): Value[] {
  const type = site.typeOf(1);
  const sources = [site.source(1), site.source(2)];
  if (!type.endsWith('x2')) return [compare(site, type, sources)];
  const halves = (half: number): Value[] => sources.map((pair) => site.build.part(pair, half, 16));
  return [0, 1].map((half) => compare(site, type.slice(0, -2), halves(half)));
}

function combined(site: Site, outcome: Value): Value {
  const name = (['and', 'or', 'xor'] as const).find((option) => site.has(option));
  return name ? site.build.integer(name, outcome, site.source(3)) : outcome;
}

function setPredicates(site: Site): void {
  const [first, second = site.build.not(first)] = outcomes(site);
  const [p, q] = [first, second].map((outcome) => combined(site, outcome));
  site.writePair(
    (operand) => site.write(operand, p),
    () => q,
  );
}

function setValue(site: Site): Value {
  const { build, type } = site;
  const tests = outcomes(site);
  const bits = site.bitsOf(type) / tests.length;
  const truth = build.constant(bits, ONES[type.replace('x2', '')] ?? -1);
  return build.join(
    tests.map((test) => build.select(combined(site, test), truth, build.constant(bits, 0))),
  );
}

function selectBySign(site: Site, a: Value, b: Value, c: Value): Value {
  const { build } = site;
  const isFirst =
    site.typeOf(3) === 'f32'
      ? build.apply(call(`is_not_negative<${flushesType(site, F32)}>`, [U32], BOOL), c)
      : build.apply(pure('int32_t($0) >= 0', [U32], BOOL), c);
  return build.select(isFirst, a, b, FLOAT_TYPES[site.type]);
}

export const COMPARE_LOWERINGS: Lowerings = {
  setp: setPredicates,
  set: giving(setValue),
  selp: giving(({ build, type }, a, b, c) => build.select(c, a, b, FLOAT_TYPES[type])),
  slct: giving(selectBySign),
  testp: giving((site, a) =>
    site.build.apply(pure(site.choose(CLASSES), [floatType(site, site.type)], BOOL), a),
  ),
};
