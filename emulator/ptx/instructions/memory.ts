/** Loads, stores and fences. Every access takes effect at once, so hints for caches change nothing. */
import type { Operand } from '../../../ptx/syntax/ast.js';
import { transferCall } from '../../machine/transfer-calls.js';
import { accessAt, decodeAddress, memoryOperation, type Access } from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { registerOf } from '../decode/shortcut.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import { bitsOf, constantSlot, isSigned, rowsOf } from '../decode/slots.js';
import { copyRows } from './move.js';
import { storeAroundSinks, storeZeros } from './stores-in-parts.js';
import { decodeStrongAccess, fence, isStrong } from './strong-access.js';
import { loader, storer } from './transfers.js';

export const NOTHING: Operation = () => undefined;

/** `.L2::cache_hint` adds a last operand, the policy. */
export function skipCachePolicy(op: Decoder): void {
  if (op.has('L2::cache_hint')) op.source(op.operandCount - 1, 'b64');
}

function accessBytes(op: Decoder): number {
  return (op.form.vectorSize * bitsOf(op.type)) / 8;
}

/** A load may have to extend its values into registers that are wider than a word. */
function isExtendedToHighRow(op: Decoder, element: Operand): boolean {
  return element.kind === 'register' && bitsOf(element.register.type) > 32 && bitsOf(op.type) <= 32;
}

/** For a load or store that orders nothing. Also offers it as a SIMD shortcut. */
function weakAccess(op: Decoder, kind: 'read' | 'write'): Access {
  const loads = kind === 'read';
  const address = decodeAddress(op, loads ? 1 : 0);
  const operation = memoryOperation(op, address.space, kind, accessBytes(op));
  const elements = op.elements(loads ? 0 : 1, op.form.vectorSize);
  const { inCalls } = address;
  if (inCalls && !(loads && elements.some((element) => isExtendedToHighRow(op, element)))) {
    op.shortcut = (guard) => [
      transferCall({
        operation,
        address: inCalls,
        rows: op.rows(loads ? 'destination' : 'source', elements, op.type).map(registerOf),
        signed: isSigned(op.type),
        mask: guard && registerOf(guard.guard),
        maskFlip: guard?.guardFlip,
      }),
    ];
  }
  return accessAt(address, operation);
}

function load(op: Decoder): Operation {
  const transfer = loader(op, op.elements(0, op.form.vectorSize), op.type);
  const access = isStrong(op)
    ? decodeStrongAccess(op, 1, 'atomic-read', accessBytes(op))
    : weakAccess(op, 'read');
  skipCachePolicy(op);
  return (warp, lanes) => transfer(warp, lanes, access(warp, lanes));
}

function store(op: Decoder): Operation {
  const elements = op.elements(1, op.form.vectorSize);
  skipCachePolicy(op);
  const hasSinks = accessBytes(op) === 32 && elements.some(({ kind }) => kind === 'sink');
  if (hasSinks && !isStrong(op)) return storeAroundSinks(op, elements);
  const access = isStrong(op)
    ? decodeStrongAccess(op, 0, 'atomic-write', accessBytes(op))
    : weakAccess(op, 'write');
  const transfer = storer(op, elements, op.type);
  return (warp, lanes) => transfer(warp, lanes, access(warp, lanes));
}

function prefetch(op: Decoder): Operation {
  decodeAddress(op, 0);
  return NOTHING;
}

/** A policy is opaque, and nothing here reads one. */
function createPolicy(op: Decoder): Operation {
  const to = rowsOf(op.destination(0), 'b64');
  if (op.operandCount > 1) op.source(1);
  return copyRows(to, rowsOf(constantSlot(0n), 'b64'));
}

export const MEMORY_EXECUTIONS = {
  ld: define(load),
  st: define(store),
  storeZeros: define(storeZeros),
  prefetch: define(prefetch),
  createpolicy: define(createPolicy),
  fence: define(fence),
  // It orders accesses against those of TMA, of which there are none.
  proxyFence: define(() => NOTHING),
} satisfies Executions;
