// https://docs.nvidia.com/cuda/parallel-thread-execution/#data-movement-and-conversion-instructions-cvt
import type { Value } from '../ir/graph.js';
import { call, pure } from '../ir/operations.js';
import { BF16, F16, F16X2, F32, F64, U16, U32, unsigned, type ValueType } from '../ir/types.js';
import { isSignedType, type Site } from '../ssa/site.js';
import {
  asFlushing,
  clamped,
  directedRounding,
  floatType,
  flushed,
  flushesType,
  requireSubnormals,
} from './float-modes.js';
import { callOnIntegers, cppInteger, giving, type Lowerings } from './lowering.js';

const TO_INTEGRAL = { 'nearest-even': 'roundeven', zero: 'trunc', down: 'floor', up: 'ceil' };

function toIntegral(site: Site, value: Value, type: ValueType): Value {
  const { integralRounding } = site.form;
  if (!integralRounding || integralRounding === 'nearest-away') return value;
  return site.build.apply(
    call(`__builtin_elementwise_${TO_INTEGRAL[integralRounding]}`, [type], type),
    value,
  );
}

/** In `cvt`, flushing concerns only a side that is f32, or a bf16, which widens to one by a shift. */
function flushingSingle(site: Site, value: Value, type: ValueType): Value {
  if (type === BF16 && flushesType(site, type)) return flushed(site, value, type);
  return type === F32 ? asFlushing(site, value, F32) : value;
}

function integerToInteger(site: Site, value: Value): Value {
  const [to, from] = site.form.types;
  if (!site.form.saturation) return site.build.resize(value, site.bitsOf(to), isSignedType(from));
  const name = `clamp_to<${cppInteger(site, to)}, ${cppInteger(site, from)}>`;
  return callOnIntegers(site, name, [value], site.bitsOf(to));
}

function integerToFloat(site: Site, value: Value): Value {
  const to = floatType(site, site.type);
  const source = `${cppInteger(site, site.typeOf(1))}($0)`;
  const rounding = directedRounding(site);
  // C++ takes the way to bf16 through f32, and so rounds twice.
  const isPlain = !rounding && to !== BF16;
  const text = isPlain
    ? `${to.name}(${source})`
    : `from_integer<${to.name}, ${rounding ?? 'Round::nearest'}>(${source})`;
  return clamped(site, site.build.apply(pure(text, [unsigned(value.type.bits)], to), value), to);
}

function floatToInteger(site: Site, value: Value): Value {
  requireSubnormals(site);
  const from = floatType(site, site.typeOf(1));
  const whole = toIntegral(site, flushingSingle(site, value, from), from);
  return site.build.apply(
    call(`to_integer<${cppInteger(site)}>`, [from], unsigned(site.bitsOf(site.type))),
    whole,
  );
}

export function widened({ build }: Site, value: Value, from: ValueType): Value {
  const name = from === F16 ? 'widen-half' : undefined;
  return build.apply(pure('widen_to<float>($0)', [from], F32, { name }), value);
}

function converted(site: Site, value: Value, from: ValueType, to: ValueType): Value {
  if (from === to) return value;
  if (to === F16 && value.is('widen-half')) return value.args[0];
  if (to === F32 && from !== F64) return widened(site, value, from);
  if (to === F64) return site.build.apply(call('widen_to<double>', [from], to), value);
  const rounding = directedRounding(site);
  return site.build.apply(
    call(`round_to<${to.name}${rounding ? `, ${rounding}` : ''}>`, [from], to),
    value,
  );
}

function floatToFloat(site: Site, value: Value): Value {
  requireSubnormals(site);
  const { form } = site;
  const [to, from] = form.types.map((type) => floatType(site, type));
  if (to === BF16 && from === F64 && site.context.job.denormals.f32 === 'flush') {
    throw site.refuse('it passes through f32, whose subnormals this kernel flushes');
  }
  const isCopy = to === from && !form.integralRounding;
  if (isCopy && to === F32 && flushesType(site, F32))
    return clamped(site, flushed(site, value, F32), to);
  const whole = toIntegral(site, flushingSingle(site, value, from), from);
  return clamped(site, flushingSingle(site, converted(site, whole, from, to), to), to);
}

function narrowOne(site: Site, value: Value): Value {
  const type = site.type.replace('x2', '');
  if (type === 'tf32') throw site.refuse('no WMMA takes tf32');
  const to = type === 'f16' ? F16 : BF16;
  const rounded = clamped(site, converted(site, value, F32, to), to);
  return site.form.saturation ? site.build.apply(call('keep_finite', [to], to), rounded) : rounded;
}

function toFp8(site: Site, pair: Value): Value {
  const format = site.type.slice(0, 4);
  const source = site.form.relu ? clamped(site, pair, F16X2) : pair;
  return site.build.apply(
    pure(`to_${format}x2($0)`, [F16X2], U16, { name: `to-${format}` }),
    source,
  );
}

function narrowTwo(site: Site, high: Value, low: Value): Value {
  const { build, type } = site;
  if (site.bitsOf(type) === 32) return build.join([narrowOne(site, low), narrowOne(site, high)]);
  return toFp8(site, build.apply(call('round_to_odd', [F32, F32], F16X2), low, high));
}

/** The four codes of a word share most of the work, so a pair is decoded as a half of its word. */
function fromFp8(site: Site, codes: Value): Value {
  const { build } = site;
  const whole =
    codes.is('truncate') && codes.args[0].type.bits === 32
      ? codes.args[0]
      : build.resize(codes, 32);
  const isUpper = whole.is('shr') && whole.args[1].bits === 16n;
  const name = `from_${site.typeOf(1).slice(0, 4)}x4<${Number(isUpper)}>`;
  return clamped(
    site,
    build.apply(call(name, [U32], F16X2), isUpper ? whole.args[0] : whole),
    F16X2,
  );
}

function packIntegers(site: Site, ...[high, low, rest]: Value[]): Value {
  const { build, type } = site;
  const bits = Number(type.slice(1));
  const field = (value: Value): Value =>
    callOnIntegers(site, `clamp_to_field<${bits}, ${isSignedType(type)}>`, [value]);
  const pair = build.integer('or', build.integer('shl', field(high), bits), field(low));
  return bits === 16 ? pair : build.integer('or', build.integer('shl', rest, 2 * bits), pair);
}

/** Two pairs that become one word of e4m3 are encoded together. */
export function joinEncoded({ build }: Site, parts: readonly Value[]): Value {
  if (parts.length !== 2 || !parts.every((part) => part.is('to-e4m3'))) return build.join(parts);
  return build.apply(call('to_e4m3x4', [F16X2, F16X2], U32), ...parts.map(({ args }) => args[0]));
}

export const CONVERT_LOWERINGS: Lowerings = {
  integerToInteger: giving(integerToInteger),
  integerToFloat: giving(integerToFloat),
  floatToInteger: giving(floatToInteger),
  floatToFloat: giving(floatToFloat),
  narrowOne: giving(narrowOne),
  narrowTwo: giving(narrowTwo),
  convertPair: giving((site, pair) =>
    site.type === 'f16x2' ? fromFp8(site, pair) : toFp8(site, pair),
  ),
  packIntegers: giving(packIntegers),
};
