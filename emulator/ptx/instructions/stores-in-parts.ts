/** Stores that are several accesses: a vector with sinks in it, and `st.bulk`. */
import type { Operand } from '../../../ptx/syntax/ast.js';
import { heapI32, heapU32 } from '../../simd/heap.js';
import { decodeAddress, memoryOperation, type Address } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { inTurn, type Operation } from '../decode/execution.js';
import { bitsOf, hasLane, LANES } from '../decode/slots.js';
import type { Warp } from '../run/warp.js';
import { storer } from './transfers.js';

const BULK_UNIT = 8;

function loadAddresses(warp: Warp, address: Address, offset: number): void {
  address.load(warp);
  const { addresses } = warp.context.memory;
  for (let lane = 0; lane < LANES; lane++) addresses[lane] += offset;
}

/** Memory stays as it was where an element is `_`. */
export function storeAroundSinks(op: Decoder, elements: readonly Operand[]): Operation {
  const address = decodeAddress(op, 0);
  const bytes = bitsOf(op.type) / 8;
  const storeOne = (element: Operand, index: number): Operation => {
    const offset = index * bytes;
    // The whole vector is aligned to its size, which fixes the low bits of each element's address.
    const alignment = offset & -offset || elements.length * bytes;
    const operation = { ...memoryOperation(op, address.space, 'write', bytes), alignment };
    const transfer = storer(op, [element], op.type);
    return (warp, lanes) => {
      loadAddresses(warp, address, offset);
      transfer(warp, lanes, warp.context.memory.resolve(operation, lanes));
    };
  };
  return inTurn(
    elements.flatMap((element, index) => (element.kind === 'sink' ? [] : storeOne(element, index))),
  );
}

export function storeZeros(op: Decoder): Operation {
  const address = decodeAddress(op, 0);
  const size = op.source(1);
  if (op.integer(2) !== 0) throw op.malformed('can only store zeros');
  const operation = memoryOperation(op, address.space, 'write', BULK_UNIT);
  return (warp, lanes) => {
    const sizes = warp.at(size);
    for (let offset = 0, left = lanes; ; offset += BULK_UNIT) {
      for (let lane = 0; lane < LANES; lane++) {
        if (heapU32[sizes + lane] <= offset) left &= ~(1 << lane);
      }
      if (left === 0) return;
      loadAddresses(warp, address, offset);
      const places = warp.context.memory.resolve(operation, left);
      for (let lane = 0; lane < LANES; lane++) {
        if (hasLane(left, lane)) heapI32.fill(0, places[lane] / 4, (places[lane] + BULK_UNIT) / 4);
      }
    }
  };
}
