/** The integer arithmetic that sm_120 adds: on four bytes, and more that saturates. */
import { clamp } from '../../numerics/bits.js';
import type { Decoder } from '../decode/decoder.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import { onWords, partOf, rangeOf } from './lanewise.js';

const OPERATIONS: Readonly<Record<string, (a: number, b: number) => number>> = {
  add: (a, b) => a + b,
  sub: (a, b) => a - b,
  min: Math.min,
  max: Math.max,
  neg: (a) => -a,
};

function onParts(op: Decoder): Operation {
  const { opcode, saturation, relu } = op.form;
  const [type] = op.type.split('x');
  const bits = Number(type.slice(1));
  const [least, most] = rangeOf(type).map(Number);
  return onWords(op, (a, b) => {
    let word = 0;
    for (let part = 0; part < 32 / bits; part++) {
      const exact = OPERATIONS[opcode](partOf(a, part, bits, type), partOf(b, part, bits, type));
      const result = saturation || relu ? clamp(exact, relu ? 0 : least, most) : exact;
      word |= (result & (2 ** bits - 1)) << (part * bits);
    }
    return word;
  });
}

export const PACKED_INTEGER_EXECUTIONS = { onPackedIntegers: define(onParts) } satisfies Executions;
