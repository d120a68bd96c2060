/** Loads, stores and fences. Every access takes effect at once, so hints for caches change nothing. */
import type { Operand } from '../../../corpus/syntax/ast.js';
import { transferCall } from '../../machine/transfer-calls.js';
import {
  accessAt,
  decodeAddress,
  memoryOperation,
  SHARED,
  type Access,
} from '../decode/addresses.js';
import type { Decoder } from '../decode/decoder.js';
import { registerOf } from '../decode/shortcut.js';
import { bitsOf, fillRow, isSigned, LANES } from '../decode/slots.js';
import { define, type Definition, type Operation } from '../decode/syntax.js';
import { decodeStrongAccess, fence, isStrong } from './strong-access.js';
import { loader, storer } from './transfers.js';

export const SCOPE = 'cta|cluster|gpu|sys';
export const PREFETCH_SIZE = '{.L2::64B|L2::128B|L2::256B}';

const TYPED = '{.v2|v4|v8}.b8|b16|b32|b64|b128|u8|u16|u32|u64|s8|s16|s32|s64|f32|f64';
const L1_EVICTION =
  '{.L1::evict_normal|L1::evict_unchanged|L1::evict_first|L1::evict_last|L1::no_allocate}';
const L2_PRIORITY = 'L2::evict_last|L2::evict_normal|L2::evict_first|L2::evict_unchanged';
const HINTS = `${L1_EVICTION}{.${L2_PRIORITY}}{.L2::cache_hint}`;
const WRITABLE = `global|local|${SHARED}|param|param::func`;

export const NOTHING: Operation = () => undefined;

/** `.L2::cache_hint` adds a last operand, the policy. */
export function skipCachePolicy(op: Decoder): void {
  if (op.has('L2::cache_hint')) op.source(op.operandCount - 1, 'b64');
}

function accessBytes(op: Decoder): number {
  return (op.vectorSize * bitsOf(op.type)) / 8;
}

/** A load may have to extend its values into registers that are wider than a word. */
function isExtendedToHighRow(op: Decoder, element: Operand): boolean {
  return element.kind === 'register' && bitsOf(element.register.type) > 32 && bitsOf(op.type) <= 32;
}

/** Also offers the whole instruction as a call. */
function weakAccess(op: Decoder, kind: 'read' | 'write'): Access {
  const loads = kind === 'read';
  const address = decodeAddress(op, loads ? 1 : 0);
  const operation = memoryOperation(op, address.space, kind, accessBytes(op));
  const elements = op.elements(loads ? 0 : 1, op.vectorSize);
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
  const transfer = loader(op, op.elements(0, op.vectorSize), op.type);
  const access = op.perForm(isStrong)
    ? decodeStrongAccess(op, 1, 'atomic-read', accessBytes(op))
    : weakAccess(op, 'read');
  skipCachePolicy(op);
  return (warp, lanes) => transfer(warp, lanes, access(warp, lanes));
}

function store(op: Decoder): Operation {
  const access = op.perForm(isStrong)
    ? decodeStrongAccess(op, 0, 'atomic-write', accessBytes(op))
    : weakAccess(op, 'write');
  const transfer = storer(op, op.elements(1, op.vectorSize), op.type);
  skipCachePolicy(op);
  return (warp, lanes) => transfer(warp, lanes, access(warp, lanes));
}

function prefetch(op: Decoder): Operation {
  decodeAddress(op, 0);
  return NOTHING;
}

/** A policy is opaque, and nothing here reads one. */
function createPolicy(op: Decoder): Operation {
  const to = op.destination(0, 'b64');
  if (op.operandCount > 1) op.source(1, 'f32');
  return (warp, lanes) => {
    fillRow(warp.at(to), 0, lanes);
    fillRow(warp.at(to) + LANES, 0, lanes);
  };
}

export const MEMORY_DEFINITIONS: readonly Definition[] = [
  define(
    `ld{.weak|volatile|relaxed|acquire}{.${SCOPE}}{.const|${WRITABLE}|param::entry}{.ca|cg|cs|lu|cv}{.nc}${HINTS}${PREFETCH_SIZE}${TYPED}`,
    load,
  ),
  define(`ldu{.global}${TYPED}`, load),
  define(
    `st{.weak|volatile|relaxed|release}{.${SCOPE}}{.${WRITABLE}}{.wb|cg|cs|wt}${HINTS}${TYPED}`,
    store,
  ),
  define('prefetch{.global|local}.L1|L2|L2::evict_last|L2::evict_normal', prefetch),
  define('prefetchu.L1', prefetch),
  define(
    `createpolicy.fractional.${L2_PRIORITY}{.L2::evict_first|L2::evict_unchanged}.b64`,
    createPolicy,
  ),
  define('membar.cta|gl|sys', fence),
  define(`fence{.sc|acq_rel|acquire|release}.${SCOPE}`, fence),
  // It orders accesses against those of TMA, of which there are none.
  define(`fence.proxy.async{.global|shared::cta}`, () => NOTHING),
];
