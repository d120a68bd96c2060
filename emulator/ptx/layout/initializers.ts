import type { InitialValue, PtxFunction, Variable } from '../../../ptx/syntax/ast.js';
import { literalBits } from '../decode/literals.js';
import { bitsOf } from '../decode/slots.js';

type AddressOf = (symbol: Variable | PtxFunction) => number;

function bitsOfValue(value: InitialValue, type: string, addressOf: AddressOf): bigint {
  if (value.kind !== 'symbol') return literalBits(value, type);
  const address = BigInt(addressOf(value.symbol) + value.offset);
  return value.mask ? (address & value.mask) / (value.mask & -value.mask) : address;
}

/** Writes a variable's initial value over its zeroed `bytes`. */
export function initialize(variable: Variable, bytes: Uint8Array, addressOf: AddressOf): void {
  const { initializer = [], type } = variable;
  const size = bitsOf(type) / 8;
  initializer.forEach((value, element) => {
    const bits = bitsOfValue(value, type, addressOf);
    for (let byte = 0; byte < size; byte++) {
      bytes[element * size + byte] = Number((bits >> BigInt(8 * byte)) & 0xffn);
    }
  });
}
