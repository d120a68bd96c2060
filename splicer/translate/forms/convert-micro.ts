/** The forms of `cvt` from sm_100 on, over <splice/translated/micro.h>. */
import type { Value } from '../ir/graph.js';
import { call, pure } from '../ir/operations.js';
import { F64, U32 } from '../ir/types.js';
import type { Site } from '../ssa/site.js';
import { callOnIntegers, giving, type Lowerings } from './lowering.js';

function codingOf(packedType: string): string {
  return `micro::${packedType.replace(/x[24]$/, '')}`;
}

function decoded({ build }: Site, code: Value, type = 'f32'): Value {
  return build.apply(call(`${codingOf(type)}::decode`, [U32], F64), build.resize(code, 32));
}

/** @param share Of a last place, for stochastic rounding. */
function encoded({ build, form, type }: Site, value: Value, ...share: Value[]): Value {
  const mode = type === 'ue8m0x2' ? form.rounding === 'up' : form.relu;
  const name = `${codingOf(type)}::encode<${form.saturation === 'satfinite'}, ${mode}>`;
  return build.apply(call(name, [F64, ...share.map(() => F64)], U32), value, ...share);
}

/** The first code goes to the highest bits. */
function packed(site: Site, codes: readonly Value[]): Value {
  const { build } = site;
  const bits = site.bitsOf(site.type);
  const stride = bits / codes.length;
  const word = codes.reduce((above, code) =>
    build.integer('or', build.integer('shl', above, stride), code),
  );
  return build.resize(word, bits);
}

function fromPair(site: Site, pair: Value, scales?: Value): Value {
  const { build, form } = site;
  const half = (value: Value, index: number): Value =>
    build.integer('shr', value, (index * value.type.bits) / 2);
  const codes = [1, 0].map((index) => {
    const value = decoded(site, half(pair, index), form.types[1]);
    if (!scales) return encoded(site, value);
    const scale = decoded(site, half(scales, index), 'ue8m0');
    return encoded(site, build.apply(pure('$0 * $1', [F64, F64], F64), value, scale));
  });
  return packed(site, codes);
}

function randomly(site: Site, values: readonly Value[], randoms: readonly Value[]): Value {
  const toShare = call(`micro::share<${site.type === 'f16x2' ? 13 : 16}>`, [U32], F64);
  const codes = values.map((value, index) =>
    encoded(site, decoded(site, value), site.build.apply(toShare, randoms[index])),
  );
  return packed(site, codes);
}

/** Two values share 16 random bits, which the first takes in reverse. For FP4 these are every other byte. */
function fromFourRandomly(site: Site): void {
  const { build, type } = site;
  const random = site.source(2);
  const selectors = type === 'e2m1x4' ? [0x31, 0x20] : [0x32, 0x10];
  const randoms = selectors.flatMap((selector) => {
    const shared = callOnIntegers(site, 'permute', [random, random, build.constant(32, selector)]);
    return [
      build.integer('shr', callOnIntegers(site, '__builtin_bitreverse32', [shared]), 16),
      shared,
    ];
  });
  site.write(site.operand(0), randomly(site, site.readAll(1, 4, 'f32'), randoms));
}

export const MICRO_CONVERT_LOWERINGS: Lowerings = {
  narrowTwoToMicro: giving((site, ...values) =>
    packed(
      site,
      values.map((value) => encoded(site, decoded(site, value))),
    ),
  ),
  convertMicroPair: giving(fromPair),
  narrowTwoRandomly: giving((site, high, low, random) =>
    randomly(site, [high, low], [site.build.integer('shr', random, 16), random]),
  ),
  narrowFourRandomly: fromFourRandomly,
};
