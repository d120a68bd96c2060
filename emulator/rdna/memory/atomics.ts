/** Read-modify-write operations. Each lane function takes the old value, then the instruction's data. */
import { add } from '../../numerics/arithmetic.js';
import { heapI32, heapView } from '../../simd/heap.js';
import { max, min } from '../../numerics/min-max.js';
import {
  B32,
  BF16,
  F16,
  F32,
  F64,
  I32,
  I64,
  U32,
  U64,
  type FloatKind,
  type Kind,
  type Value,
} from '../alu/kinds.js';
import { op, packed, resultOf, type Operation, type OperationTable } from '../alu/operation.js';
import { highWord, joinWords, lowWord } from '../../numerics/bits.js';
import type { MemoryAccess } from '../effects.js';
import type { Instruction } from '../instruction.js';
import type { Action } from '../action.js';
import { accessAction, laneByLane, type Target } from './transfers.js';

const lesser = <V extends Value>(a: V, b: V): V => (b < a ? b : a);
const greater = <V extends Value>(a: V, b: V): V => (b > a ? b : a);
const replaceIfEqual = <V extends Value>(old: V, data: V, expected: V): V =>
  old === expected ? data : old;

function floatAdd(T: FloatKind<number>): Operation {
  return op(T, [T, T], (old, data) => add(T.format, old, data, 'nearest-even', 'amd'));
}

export function floatOrderings<V extends Value>(T: FloatKind<V>): OperationTable {
  const { format } = T;
  return {
    [`min_f${format.width}`]: op(T, [T, T], (old, data) => min(format, old, data, 'amd')),
    [`max_f${format.width}`]: op(T, [T, T], (old, data) => max(format, old, data, 'amd')),
  };
}

/** Under the same name in LDS and in the other spaces. */
// prettier-ignore
export const COMMON_ATOMICS: OperationTable = {
  add_u32: op(U32, [U32, U32], (old, data) => old + data),
  add_u64: op(U64, [U64, U64], (old, data) => old + data),
  sub_u32: op(U32, [U32, U32], (old, data) => old - data),
  sub_u64: op(U64, [U64, U64], (old, data) => old - data),
  and_b32: op(B32, [B32, B32], (old, data) => old & data),
  and_b64: op(U64, [U64, U64], (old, data) => old & data),
  or_b32:  op(B32, [B32, B32], (old, data) => old | data),
  or_b64:  op(U64, [U64, U64], (old, data) => old | data),
  xor_b32: op(B32, [B32, B32], (old, data) => old ^ data),
  xor_b64: op(U64, [U64, U64], (old, data) => old ^ data),
  min_u32: op(U32, [U32, U32], lesser),
  min_i32: op(I32, [I32, I32], lesser),
  min_u64: op(U64, [U64, U64], lesser),
  min_i64: op(I64, [I64, I64], lesser),
  max_u32: op(U32, [U32, U32], greater),
  max_i32: op(I32, [I32, I32], greater),
  max_u64: op(U64, [U64, U64], greater),
  max_i64: op(I64, [I64, I64], greater),
  inc_u32: op(U32, [U32, U32], (old, limit) => (old >= limit ? 0 : old + 1)),
  inc_u64: op(U64, [U64, U64], (old, limit) => (old >= limit ? 0n : old + 1n)),
  dec_u32: op(U32, [U32, U32], (old, limit) => (old === 0 || old > limit ? limit : old - 1)),
  dec_u64: op(U64, [U64, U64], (old, limit) => (old === 0n || old > limit ? limit : old - 1n)),
  cond_sub_u32:  op(U32, [U32, U32], (old, data) => (old >= data ? old - data : old)),
  sub_clamp_u32: op(U32, [U32, U32], (old, data) => Math.max(old - data, 0)),
  add_f32:     floatAdd(F32),
  pk_add_f16:  packed(floatAdd(F16)),
  pk_add_bf16: packed(floatAdd(BF16)),
  ...floatOrderings(F32),
};

export const EXCHANGES = {
  b32: op(B32, [B32, B32], (_, data) => data),
  b64: op(U64, [U64, U64], (_, data) => data),
};

export const COMPARE_EXCHANGES = {
  b32: op(B32, [B32, B32, B32], replaceIfEqual),
  b64: op(U64, [U64, U64, U64], replaceIfEqual),
};

/** By what follows `atomic_` in the names of global, flat and buffer atomics. */
export const MEMORY_ATOMICS: OperationTable = {
  ...COMMON_ATOMICS,
  swap_b32: EXCHANGES.b32,
  swap_b64: EXCHANGES.b64,
  cmpswap_b32: COMPARE_EXCHANGES.b32,
  cmpswap_b64: COMPARE_EXCHANGES.b64,
};

export const LDS_ATOMICS: OperationTable = {
  ...COMMON_ATOMICS,
  ...floatOrderings(F64),
  cmpstore_b32: COMPARE_EXCHANGES.b32,
  cmpstore_b64: COMPARE_EXCHANGES.b64,
  rsub_u32: op(U32, [U32, U32], (old, data) => data - old),
  rsub_u64: op(U64, [U64, U64], (old, data) => data - old),
  mskor_b32: op(B32, [B32, B32, B32], (old, mask, data) => (old & ~mask) | data),
  mskor_b64: op(U64, [U64, U64, U64], (old, mask, data) => (old & ~mask) | data),
};

function valueOf({ bits, signed }: Kind, low: number, high: number): Value {
  if (bits < 64) return signed ? low : low >>> 0;
  return signed ? BigInt.asIntN(64, joinWords(low, high)) : joinWords(low, high);
}

export function atomicAccess(path: MemoryAccess['path'], operation: Operation): MemoryAccess {
  return { path, kind: 'atomic', bytes: resultOf(operation).kind.bits / 8 };
}

export interface AtomicRegisters {
  readonly data: number;
  /** The second operand of a compare-and-swap. It follows `data` unless it is named. */
  readonly extra?: number;
  readonly destination?: number;
}

/** Only in LDS does the denormal mode apply to a float atomic. */
function flusher({ site }: Instruction, { space }: Target, kind: Kind): (value: Value) => Value {
  const { format, packed: isPair } = kind;
  if (space !== 'shared' || !format || isPair || !site.mode.flushesInputs(format))
    return (value) => value;
  return (value) => format.flush(value);
}

/** See `MemoryOperation.update`. A difference is a sum, and bits are combined alike in any width. */
function updateNameOf({ mnemonic }: Instruction): string | undefined {
  const name = /_atomic_(?!swap|cmpswap)(.*)/.exec(mnemonic)?.[1];
  return name?.replace(/^sub_u/, 'add_u').replace(/^pk_|_num|_b\d+$/, '');
}

export function atomicAction(
  instruction: Instruction,
  target: Target,
  operation: Operation,
  { data, extra, destination }: AtomicRegisters,
): Action {
  const { kind, lane: combine } = resultOf(operation);
  const { mode } = instruction.site;
  const words = kind.bits / 32;
  const flush = flusher(instruction, target, kind);

  const update = (dataWord: number, heapOffset: number, stride: number): void => {
    const wordOf = (register: number): number => dataWord + (register - data) * stride;
    const read = (register: number): Value =>
      flush(valueOf(kind, heapI32[wordOf(register)], heapI32[wordOf(register + 1)]));
    const old = [0, 0];

    for (let word = 0; word < words; word++)
      old[word] = heapView.getInt32(heapOffset + 4 * word, true);
    const third = operation.sources.length === 3 ? read(extra ?? data + words) : mode;
    const next = flush(combine(flush(valueOf(kind, old[0], old[1])), read(data), third));
    const parts = typeof next === 'bigint' ? [lowWord(next), highWord(next)] : [next];
    parts.forEach((part, word) => heapView.setInt32(heapOffset + 4 * word, part, true));
    if (destination === undefined) return;
    for (let word = 0; word < words; word++) heapI32[wordOf(destination + word)] = old[word];
  };
  const bytes = 4 * words;
  const { space } = target;
  const { location } = instruction.site;
  const isExchange = Object.values(EXCHANGES).includes(operation);
  const checked = {
    space,
    kind: isExchange ? 'exchange' : 'atomic',
    update: updateNameOf(instruction),
    bytes,
    alignment: bytes,
    location,
  } as const;
  const access = { target, operation: checked, move: laneByLane(update) };
  const action = accessAction(access, [{ offset: 0, register: data }]);
  if (destination === undefined || space === 'shared') return action;
  // One that returns a value counts as a load, so a fence after it has no store to wait for.
  return (wave) => {
    const hadStoresInFlight = wave.context.hasStoresInFlight;
    action(wave);
    if (!hadStoresInFlight) wave.context.noteStoresLanded();
  };
}
