/** Which bits of an integer result can be set at all. */
import type { Operation, Value } from './graph.js';

const ANY = -1n;

export function lowestBit(bits: bigint): bigint {
  return bits & -bits;
}

/** The caller cuts it to the result's width. */
export function mayBeSetOf({ name, gives }: Operation, args: readonly Value[]): bigint {
  if (name === undefined || args.length === 0) return ANY;
  const [a, b, c] = args.map(({ mayBeSet }) => mayBeSet);
  const count = args.at(1)?.bits;
  switch (name) {
    case 'add':
      // The largest sum shows every carry that can happen.
      return a | b | ((a + b) ^ a ^ b);
    case 'sub':
      return -lowestBit(a | b);
    case 'mul':
      return ((1n << BigInt((a * b).toString(2).length)) - 1n) & -(lowestBit(a) * lowestBit(b));
    case 'and':
      return a & b;
    case 'or':
    case 'xor':
      return a | b;
    case 'shl':
      return count === undefined ? -lowestBit(a) : a << count;
    case 'shr':
      return count === undefined ? ANY : a >> count;
    case 'sign-extend':
      return BigInt.asIntN(args[0].type.bits, a);
    case 'join':
      return a | (b << BigInt(gives.bits / 2));
    case 'select':
      return b | c;
    case 'truncate':
    case 'zero-extend':
    case 'from-lane':
      return a;
    default:
      return ANY;
  }
}
