// https://docs.nvidia.com/cuda/parallel-thread-execution/#integer-arithmetic-instructions
import type { Value } from '../ir/graph.js';
import { BOOL } from '../ir/types.js';
import { isSignedType, type Site } from '../ssa/site.js';
import type { Storage } from '../ssa/variables.js';
import {
  callOnIntegers,
  cppInteger,
  giving,
  onHalves,
  type Lowering,
  type Lowerings,
} from './lowering.js';

export const CARRY: Storage = {};

/** A template of the headers, instantiated for the instruction's type. */
function typed(name: string): Lowering {
  return giving((site, ...sources) =>
    callOnIntegers(site, `${name}<${cppInteger(site)}>`, sources),
  );
}

function wideProduct({ build, type }: Site, a: Value, b: Value): Value {
  const widen = (factor: Value): Value => build.resize(factor, 2 * a.type.bits, isSignedType(type));
  return build.integer('mul', widen(a), widen(b));
}

function product(site: Site, a: Value, b: Value): Value {
  if (site.has('wide')) return wideProduct(site, a, b);
  if (site.has('lo')) return site.build.integer('mul', a, b);
  return callOnIntegers(site, `high_product<${cppInteger(site)}>`, [a, b]);
}

function plusAddend(site: Site, value: Value, addend: Value | undefined): Value {
  if (!addend) return value;
  if (!site.form.saturation) return site.build.add(value, addend);
  return callOnIntegers(site, 'saturated_sum<int32_t>', [value, addend]);
}

function multiply24(site: Site, a: Value, b: Value, addend?: Value): Value {
  const { build, type } = site;
  const shiftBack = isSignedType(type) ? 'sar' : 'shr';
  const [x, y] = [a, b].map((factor) =>
    build.integer(shiftBack, build.integer('shl', factor, 8), 8),
  );
  const shifted = build.integer('shr', wideProduct(site, x, y), site.has('hi') ? 16 : 0);
  return plusAddend(site, build.resize(shifted, 32), addend);
}

function extreme(site: Site, a: Value, b: Value): Value {
  const { build, form, type } = site;
  const element = cppInteger(site, type.replace('x2', ''));
  const choose = (x: Value, y: Value): Value => {
    const chosen = callOnIntegers(
      site,
      `${form.opcode === 'min' ? 'least' : 'greatest'}<${element}>`,
      [x, y],
    );
    if (!form.relu) return chosen;
    return callOnIntegers(site, `greatest<${element}>`, [chosen, build.constant(x.type.bits, 0)]);
  };
  return type.endsWith('x2') ? onHalves(site, [a, b], choose) : choose(a, b);
}

/** Each part is computed exactly in 64 bits, and then clamped or cut. */
function onParts(site: Site, ...words: Value[]): Value {
  const { build, form } = site;
  const [type] = site.type.split('x');
  const bits = site.bitsOf(type);
  const choose = (name: string, ...pair: Value[]): Value =>
    callOnIntegers(site, `${name}<int64_t>`, pair);
  const zero = build.constant(64, 0);
  const exact = (a: Value, b = zero): Value => {
    if (form.opcode === 'add' || form.opcode === 'sub') return build.integer(form.opcode, a, b);
    if (form.opcode === 'neg') return build.integer('sub', zero, a);
    return choose(form.opcode === 'min' ? 'least' : 'greatest', a, b);
  };
  const parts = Array.from({ length: 32 / bits }, (_, part) => {
    const [a, b] = words.map((word) =>
      build.resize(build.part(word, part, bits), 64, isSignedType(type)),
    );
    const result = form.relu ? choose('greatest', exact(a, b), zero) : exact(a, b);
    if (!form.saturation) return build.resize(result, bits);
    return callOnIntegers(site, `clamp_to<${cppInteger(site, type)}, int64_t>`, [result], bits);
  });
  return build.join(parts);
}

function dot(name: string): Lowering {
  return giving((site, a, b, c) => {
    const bytes = site.has('hi') ? site.build.integer('shr', b, 16) : b;
    return callOnIntegers(site, `${name}<${site.form.types.map(isSignedType).join(', ')}>`, [
      a,
      bytes,
      c,
    ]);
  });
}

/** A subtraction adds the complement, so its flag is the inverse of a borrow. */
const withCarry = giving((site, a, b, c) => {
  const { build, form, context } = site;
  const cell = context.variables.cell(CARRY, 0, BOOL, 'carry');
  const subtracts = form.opcode.startsWith('sub');
  const terms = c ? [product(site, a, b), c] : [a, subtracts ? build.not(b) : b];
  const carry = form.effects.readsCarry
    ? context.variables.read(cell)
    : build.constant(1, Number(subtracts));
  if (form.writesCarry)
    context.variables.write(cell, callOnIntegers(site, 'carries', [...terms, carry], 1));
  return build.add(build.add(terms[0], terms[1]), build.resize(carry, a.type.bits));
});

export const INTEGER_LOWERINGS: Lowerings = {
  addInteger: giving(({ build }, a, b) => build.add(a, b)),
  subtractInteger: giving(({ build }, a, b) => build.integer('sub', a, b)),
  addSaturating: typed('saturated_sum'),
  subtractSaturating: typed('saturated_difference'),
  addIntegerPairs: giving((site, ...pairs) =>
    onHalves(site, pairs, (a, b) => site.build.add(a, b)),
  ),
  multiplyInteger: giving((site, a, b, c) => plusAddend(site, product(site, a, b), c)),
  multiply24: giving(multiply24),
  sad: typed('plus_distance'),
  divideInteger: typed('quotient'),
  rem: typed('remainder'),
  absInteger: typed('absolute'),
  negateInteger: giving(({ build }, a) => build.integer('sub', build.constant(a.type.bits, 0), a)),
  minMaxInteger: giving(extreme),
  onPackedIntegers: giving(onParts),
  dp4a: dot('dot_bytes'),
  dp2a: dot('dot_halves'),
  addSettingCarry: withCarry,
  addc: withCarry,
  subtractSettingCarry: withCarry,
  subc: withCarry,
  madSettingCarry: withCarry,
  madc: withCarry,
};
