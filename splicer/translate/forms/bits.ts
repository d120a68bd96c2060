// https://docs.nvidia.com/cuda/parallel-thread-execution/#logic-and-shift-instructions
import type { Value } from '../ir/graph.js';
import { pure } from '../ir/operations.js';
import { allOnes, BOOL, unsigned } from '../ir/types.js';
import { isSignedType, type Site } from '../ssa/site.js';
import { callOnIntegers, cppInteger, giving, type Lowering, type Lowerings } from './lowering.js';

/** For each mode of `prmt`, the four selectors that the two low bits of `c` choose among. */
const PERMUTATIONS = {
  f4e: 0x6543_5432_4321_3210n,
  b4e: 0x0123_7012_6701_5670n,
  rc8: 0x3333_2222_1111_0000n,
  ecl: 0x3333_3222_3211_3210n,
  ecr: 0x3210_2210_1110_0000n,
  rc16: 0x3232_1010_3232_1010n,
};

function logic(name: 'and' | 'or' | 'xor'): Lowering {
  return giving(({ build }, a, b) => build.integer(name, a, b));
}

function counting(name: string): Lowering {
  return giving((site, a) => callOnIntegers(site, name, [a], 32));
}

/** A count beyond the width shifts all bits out. */
function shift(site: Site, value: Value, count: Value): Value {
  const { build, form, type } = site;
  const { bits } = value.type;
  const name = form.opcode === 'shl' ? 'shl' : isSignedType(type) ? 'sar' : 'shr';
  if (count.mayBeSet < bits) return build.integer(name, value, count);
  if (count.bits !== undefined) {
    return name === 'sar' ? build.integer(name, value, bits - 1) : build.constant(bits, 0);
  }
  const helper = name === 'shl' ? 'shift_left' : 'shift_right';
  return callOnIntegers(site, `${helper}<${cppInteger(site)}>`, [value, count]);
}

function lookUp({ build }: Site, ...[a, b, c, table]: Value[]): Value {
  let result = build.constant(32, 0);
  for (let row = 0; row < 8; row++) {
    const [x, y, z] = [a, b, c].map((source, at) => (row & (4 >> at) ? source : build.not(source)));
    const isSet = build.resize(build.integer('shr', table, row), 1);
    const term = build.select(
      isSet,
      build.integer('and', build.integer('and', x, y), z),
      build.constant(32, 0),
    );
    result = build.integer('or', result, term);
  }
  return result;
}

/** Set if both are constants, and the field is not empty and lies inside the value. */
function plainField({ type }: Value, position: Value, length: Value): [number, number] | undefined {
  if (position.bits === undefined || !length.bits) return undefined;
  return position.bits + length.bits <= type.bits
    ? [Number(position.bits), Number(length.bits)]
    : undefined;
}

function extractField(site: Site, value: Value, ...counts: Value[]): Value {
  const { build, type } = site;
  const field = plainField(value, counts[0], counts[1]);
  if (!field) return callOnIntegers(site, `extract_field<${cppInteger(site)}>`, [value, ...counts]);
  const [position, length] = field;
  if (!isSignedType(type))
    return build.integer('and', build.integer('shr', value, position), allOnes(length));
  const above = value.type.bits - length;
  return build.integer('sar', build.integer('shl', value, above - position), above);
}

function insertField(site: Site, value: Value, rest: Value, ...counts: Value[]): Value {
  const { build } = site;
  const field = plainField(value, counts[0], counts[1]);
  if (!field)
    return callOnIntegers(site, `insert_field<${cppInteger(site)}>`, [value, rest, ...counts]);
  const mask = allOnes(field[1]) << BigInt(field[0]);
  const placed = build.integer('and', build.integer('shl', value, field[0]), mask);
  return build.integer('or', placed, build.integer('and', rest, ~mask));
}

/** `.clamp` holds a count at 32, and `.wrap` takes its five low bits. */
function limited(site: Site, count: Value): Value {
  if (site.has('wrap')) return site.build.integer('and', count, 31);
  return callOnIntegers(site, 'least<uint32_t>', [count, site.build.constant(32, 32)]);
}

function funnelShift(site: Site, low: Value, high: Value, count: Value): Value {
  const { build } = site;
  const shifted = build.integer(
    site.has('l') ? 'shl' : 'shr',
    build.join([low, high]),
    limited(site, count),
  );
  return build.part(shifted, Number(site.has('l')), 32);
}

/** ZLUDA wraps the counts even for `.clamp`. */
function bitMask({ build }: Site, ...counts: Value[]): Value {
  const [position, length] = counts.map((count) => build.integer('and', count, 31));
  const ones = build.add(build.integer('shl', build.constant(32, 1), length), -1);
  return build.integer('shl', ones, position);
}

function permute(site: Site, a: Value, b: Value, c: Value): Value {
  const { build, form } = site;
  if (form.options.length === 0) return callOnIntegers(site, 'permute', [a, b, c]);
  const choice = build.integer('shl', build.integer('and', c, 3), 4);
  const selectors = build.integer('shr', build.constant(64, site.choose(PERMUTATIONS)), choice);
  return callOnIntegers(site, 'permute', [a, b, build.resize(selectors, 32)]);
}

export const BIT_LOWERINGS: Lowerings = {
  and: logic('and'),
  or: logic('or'),
  xor: logic('xor'),
  not: giving(({ build }, a) => build.not(a)),
  cnot: giving(({ build }, a) => {
    const isZero = build.apply(pure('$0 == 0', [unsigned(a.type.bits)], BOOL), a);
    return build.resize(isZero, a.type.bits);
  }),
  lop3: giving(lookUp),
  shl: giving(shift),
  shr: giving(shift),
  shf: giving(funnelShift),
  popc: counting('count_ones'),
  clz: counting('leading_zeros'),
  brev: giving((site, a) => callOnIntegers(site, `__builtin_bitreverse${a.type.bits}`, [a])),
  bfind: giving((site, a) =>
    callOnIntegers(site, `highest_bit<${cppInteger(site)}, ${site.has('shiftamt')}>`, [a], 32),
  ),
  fns: giving((site, ...sources) => callOnIntegers(site, 'nth_set_bit', sources)),
  bfe: giving(extractField),
  bfi: giving(insertField),
  szext: giving((site, a, length) =>
    extractField(site, a, site.build.constant(32, 0), limited(site, length)),
  ),
  bmsk: giving(bitMask),
  prmt: giving(permute),
};
