// https://docs.nvidia.com/cuda/parallel-thread-execution/#parallel-synchronization-and-communication-instructions-atom
import { loadsOrExchanges } from '../../../ptx/zluda/plain-atomics.js';
import { add } from '../../numerics/arithmetic.js';
import { f64 } from '../../numerics/formats.js';
import { heapI32, heapView } from '../../simd/heap.js';
import { max, min } from '../../numerics/min-max.js';
import type { NanRule } from '../../numerics/nans.js';
import { isRadeonProfile, nanRuleOf } from '../../numerics/profile.js';
import type { Decoder } from '../decode/decoder.js';
import { bitsOf, hasLane, isSigned, LANES, SINK } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import { isPair, narrowFormatOf } from './float-modes.js';
import { packed } from './lanewise.js';
import { skipCachePolicy } from './memory.js';
import { decodeStrongAccess } from './strong-access.js';

/** Gives the new contents of memory. `inShared` says which memory that is. */
type Update = (old: bigint, b: bigint, c: bigint, inShared: boolean) => bigint;

const INTEGER_UPDATES: Readonly<Record<string, Update>> = {
  and: (old, b) => old & b,
  or: (old, b) => old | b,
  xor: (old, b) => old ^ b,
  exch: (_, b) => b,
  cas: (old, b, c) => (old === b ? c : old),
  add: (old, b) => old + b,
  inc: (old, b) => (old >= b ? 0n : old + 1n),
  dec: (old, b) => (old === 0n || old > b ? b : old - 1n),
  min: (old, b) => (old < b ? old : b),
  max: (old, b) => (old > b ? old : b),
};

const NAMED_UPDATES = ['and', 'or', 'xor', 'add', 'inc', 'dec', 'min', 'max'];

/** In shared memory NVIDIA prefers the old value's NaN. In global memory it quiets none. */
function doubleUpdate(rule: NanRule): Update {
  return (old, b, _, inShared) => {
    if (rule !== 'nvidia') return add(f64, old, b, 'nearest-even', rule);
    const nan = inShared ? undefined : [b, old].find(f64.isNan);
    return nan ?? add(f64, b, old, 'nearest-even', rule);
  };
}

/** The memory system quiets a NaN in every mode, but gfx11 has no atomic for f16 or f64, and loops. */
function nanRuleOfAtomic({ profile, type }: Decoder): NanRule {
  const isLoop = type.startsWith('f16') || type === 'f64';
  return isLoop || !isRadeonProfile(profile) ? nanRuleOf(profile) : 'amd';
}

function floatUpdate(op: Decoder): Update {
  const rule = nanRuleOfAtomic(op);
  if (op.type === 'f64') return doubleUpdate(rule);
  const format = narrowFormatOf(op.type);
  const one = op.select<(a: number, b: number) => number>({
    add: (a, b) => add(format, a, b, 'nearest-even', rule),
    min: (a, b) => min(format, a, b, rule),
    max: (a, b) => max(format, a, b, rule),
  });
  const whole = isPair(op.type) ? packed(one) : one;
  // NVIDIA's f32 atomics flush subnormals in global memory, and keep them in shared memory.
  const flushesGlobal = op.type === 'f32' && !isRadeonProfile(op.profile);
  return (old, b, _, inShared) => {
    if (!flushesGlobal || inShared) return BigInt(whole(Number(old), Number(b), 0, 0));
    return BigInt(format.flush(one(format.flush(Number(old)), format.flush(Number(b)))));
  };
}

/** Reads and writes values of one type, from 16 to 128 bits. */
class Cells {
  readonly bytes: number;
  private readonly words: number;

  constructor(private readonly type: string) {
    this.bytes = bitsOf(type) / 8;
    this.words = Math.ceil(this.bytes / 4);
  }

  /** `stride` is the distance between a value's words: a row in registers, 1 in memory. */
  read(at: number, stride: number): bigint {
    let value = 0n;
    for (let word = this.words - 1; word >= 0; word--) {
      value = (value << 32n) | BigInt(heapI32[at + word * stride] >>> 0);
    }
    return (isSigned(this.type) ? BigInt.asIntN : BigInt.asUintN)(8 * this.bytes, value);
  }

  write(at: number, stride: number, value: bigint): void {
    for (let word = 0; word < this.words; word++) {
      heapI32[at + word * stride] = Number(BigInt.asIntN(32, value >> BigInt(32 * word)));
    }
  }

  load(offset: number): bigint {
    return this.bytes === 2 ? BigInt(heapView.getUint16(offset, true)) : this.read(offset >> 2, 1);
  }

  store(offset: number, value: bigint): void {
    if (this.bytes === 2) heapView.setUint16(offset, Number(value & 0xffffn), true);
    else this.write(offset >> 2, 1, value);
  }
}

/** See `MemoryOperation.update`. A callee's machine code may update the same word, so it has gfx's names. */
function updateNameOf(op: Decoder): string | undefined {
  const name = NAMED_UPDATES.find((each) => op.has(each));
  if (!name || /^b\d/.test(op.type)) return name;
  const type = op.type.replace('x2', '').replace('s', name === 'add' ? 'u' : 'i');
  return `${name}_${type}`;
}

/** Lanes take their turns in ascending order. `red` is `atom` without a result. */
function atomic(op: Decoder): Operation {
  const { type } = op;
  const { vectorSize } = op.form;
  const returns = op.form.opcode === 'atom';
  const first = returns ? 1 : 0;
  const cells = new Cells(type);
  const update = type.includes('f') ? floatUpdate(op) : op.select(INTEGER_UPDATES);
  const results = returns
    ? op.elements(0, vectorSize).map((each) => op.destination(each, type))
    : [];
  const kind = loadsOrExchanges(op.code.definition, op.instruction) ? 'exchange' : 'atomic';
  const access = decodeStrongAccess(op, first, kind, vectorSize * cells.bytes, updateNameOf(op));
  const values = op.elements(first + 1, vectorSize).map((each) => op.source(each, type));
  const swapped = op.has('cas') ? op.source(first + 2) : SINK;
  skipCachePolicy(op);

  return (warp, lanes) => {
    const { block } = warp.context;
    const offsets = access(warp, lanes);
    for (let lane = 0; lane < LANES; lane++) {
      if (!hasLane(lanes, lane)) continue;
      const inShared = (offsets[lane] - block.shared.heapOffset) >>> 0 < block.shared.size;
      const operands = values.map((slot) => cells.read(warp.at(slot) + lane, LANES));
      const c = cells.read(warp.at(swapped) + lane, LANES);
      operands.forEach((b, element) => {
        const offset = offsets[lane] + element * cells.bytes;
        const old = cells.load(offset);
        cells.store(offset, update(old, b, c, inShared));
        if (returns) cells.write(warp.at(results[element]) + lane, LANES, old);
      });
    }
  };
}

export const ATOMIC_EXECUTIONS = { atom: define(atomic), red: define(atomic) } satisfies Executions;
