/** Makers of operations, and the operations that passes reason about. */
import type { Operation, Space } from './graph.js';
import { BOOL, integerName, U32, U64, unsigned, VOID, type ValueType } from './types.js';

type Details = Omit<Operation, 'kind' | 'text' | 'takes' | 'gives'>;
type Maker = (
  text: string,
  takes: readonly ValueType[],
  gives: ValueType,
  details?: Details,
) => Operation;

function maker(kind: Operation['kind']): Maker {
  return (text, takes, gives, details) => ({ kind, text, takes, gives, ...details });
}

export const pure = maker('pure');
export const exchange = maker('exchange');
export const loading = maker('load');
export const effect = maker('effect');
export const tap = maker('tap');

export function input(text: string, gives: ValueType, lanes: 'differ' | 'agree'): Operation {
  return { kind: 'input', text, takes: [], gives, lanes };
}

export function phi(gives: ValueType): Operation {
  return { kind: 'phi', text: '', takes: [], gives };
}

/** `$0, $1, ...` */
export function placeholders(count: number, first = 0): string {
  return Array.from({ length: count }, (_, index) => `$${first + index}`).join(', ');
}

/** A call of a function of the headers. */
export function call(name: string, takes: readonly ValueType[], gives: ValueType): Operation {
  return pure(`${name}(${placeholders(takes.length)})`, takes, gives);
}

/** Equal for two operations that compute the same. */
export function keyOf({ text, takes, gives }: Operation): string {
  return `${text} ${takes.at(0)?.name} ${gives.name}`;
}

const INFIXES = { add: '+', sub: '-', mul: '*', and: '&', or: '|', xor: '^', shl: '<<', shr: '>>' };
export type IntegerName = keyof typeof INFIXES | 'sar';

/** A shift's count has 32 bits, and must be less than the width. */
export function integer(name: IntegerName, bits: number): Operation {
  const type = unsigned(bits);
  if (name === 'sar')
    return pure(`${integerName(bits, true)}($0) >> $1`, [type, U32], type, { name });
  const shifts = name === 'shl' || name === 'shr';
  // C++ would multiply narrow values as signed ints, which may overflow.
  const first = name === 'mul' && bits < 32 ? 'uint32_t($0)' : '$0';
  const commutes = !shifts && name !== 'sub';
  return pure(`${first} ${INFIXES[name]} $1`, [type, shifts ? U32 : type], type, {
    name,
    commutes,
  });
}

export function resize(from: number, to: number, isSigned: boolean): Operation {
  const types = [[unsigned(from)], unsigned(to)] as const;
  if (to < from) return pure('$0', ...types, { name: 'truncate' });
  if (!isSigned) return pure('$0', ...types, { name: 'zero-extend' });
  return pure(`${integerName(from, true)}($0)`, ...types, { name: 'sign-extend' });
}

/** Two values side by side, the first in the low bits. */
export function join(halfBits: number): Operation {
  const half = unsigned(halfBits);
  return pure('join($0, $1)', [half, half], unsigned(2 * halfBits), { name: 'join' });
}

export function select(type: ValueType): Operation {
  return pure('$0 ? $1 : $2', [BOOL, type, type], type, { name: 'select' });
}

export function element(vector: ValueType, index: number): Operation {
  const details = { name: 'element', immediate: index };
  return pure(`$0[${index}]`, [vector], vector.element ?? VOID, details);
}

export const LANE: Operation = { ...input('lane_index()', U32, 'differ'), name: 'lane' };

/** The first argument, as it is in the lane that the second names. */
export function fromLane(bits: number): Operation {
  const type = unsigned(bits);
  return exchange('from_lane($0, $1)', [type, U32], type, { name: 'from-lane' });
}

export function laneXor(mask: number): Operation {
  return exchange(`shuffle_xor<${mask}>($0)`, [U32], U32, { name: 'lane-xor', immediate: mask });
}

export const TRANSPOSE = exchange('transpose_8x8($0)', [U32], U32, { name: 'transpose' });

export function addressType(space: Space): ValueType {
  return space === 'shared' || space === 'local' ? U32 : U64;
}

/** `@0` is an address, which the source writes as a base and a constant offset. */
export function load(space: Space, type: ValueType, alignment = type.bits / 8): Operation {
  const details = { name: 'load', space, immediate: alignment };
  return loading(`load_${space}<${type.name}>(@0)`, [addressType(space)], type, details);
}

export function store(space: Space, type: ValueType): Operation {
  return effect(`store_${space}<${type.name}>(@0, $1)`, [addressType(space), type], VOID, {
    space,
  });
}

export function vector(type: ValueType): Operation {
  const { element: each = VOID, bits, name } = type;
  const takes = Array<ValueType>(bits / each.bits).fill(each);
  return pure(`${name}{${placeholders(takes.length)}}`, takes, type, { name: 'vector' });
}
