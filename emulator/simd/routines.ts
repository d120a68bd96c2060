/**
 * The SIMD routines use four instructions of relaxed SIMD, whose results may depend on the CPU,
 * only where they cannot: selection by whole masks, byte look-ups by indices below 16 or from 128,
 * truncation of values in range, and multiply-add of an exact product. The f32 `fma` also uses that
 * multiply-add if a test at start-up shows that it fuses, and otherwise goes through f64.
 */
import fs from 'node:fs';
import v8 from 'node:v8';
import { packagePath } from '../../support/package-root.js';
import { heapMemory } from './heap.js';
import { HostField } from './host-codes.js';

/** Matrix products, by their records. wasm/matrix/tiles.ts explains them. */
interface MatrixRoutines {
  readonly mma: RecordRoutine;
  readonly wmma: RecordRoutine;
  readonly wmmaOnHalves: RecordRoutine;
  storeMma(record: number, base: number): void;
  storeWmma(record: number, base: number): void;
  storeWmmaHalves(record: number, base: number): void;
  operandHalvesAgree(operand: number, registers: number, waveSize: number): 0 | 1;
  marksOffset(): number;
  startDisturbance(seed: number, specialBelow: number, rescaledBelow: number): void;
  stopDisturbance(): void;
  takePlainSumCount(): number;
  hostRequest(): number;
  useHostSteps(wanted: boolean): void;
}

interface FusingRoutines {
  /** Lets `fmaF32` use the CPU's fused multiply-add, if it has one. Returns whether it now does. */
  useFusing(wanted: number): 0 | 1;
}

/**
 * One operation on all 32 lanes, given the heap byte offsets of its registers; `d` may be a source.
 * Returns 0 to decline: `d` is then untouched, and the caller runs the scalar definition.
 */
export type WarpRoutine = (d: number, a: number, b: number, c: number) => 0 | 1;

/**
 * Rounding is to nearest even, and a NaN result declines, so these serve both NaN rules. Only
 * `F32Flushing` flushes subnormals. `F16` reads low halves and clears the result's high half.
 * `F16x2Amd` declines only on a signalling NaN; its `min` and `max` prefer a number to a NaN.
 */
type FloatRoutine =
  `${'add' | 'sub' | 'mul' | 'fma' | 'min' | 'max'}${'F16' | 'F16x2' | 'F16x2Amd' | 'F32' | 'F32Flushing'}`;

/**
 * Of a pair, `a` goes low. Unused high bits are ignored, and cleared. e4m3 results saturate, but for
 * `Unsaturated`, which declines on overflow.
 */
type ConversionRoutine =
  | 'f16ToF32'
  | 'f16HighToF32'
  | 'f32ToF16'
  | 'f32PairToF16x2'
  | 'f32PairToE4m3x2'
  | 'f32PairToE4m3x2Unsaturated'
  | 'f16x2ToE4m3x2'
  | 'e4m3x2ToF16x2';

/**
 * The shifts move `a` by `b`, and decline unless all lanes have one count, below the width.
 * `bitSelect32` is (a & b) | (~a & c).
 * `permuteByNibbles` is PTX's `prmt` and `permuteByBytes` AMD's `v_perm_b32`, in their own order.
 */
type IntegerRoutine =
  | `${'add' | 'sub' | 'mul' | 'mad' | 'and' | 'or' | 'xor' | 'not' | 'copy' | 'shiftLeft'}32`
  | `${'min' | 'max' | 'shiftRight'}${'S32' | 'U32'}`
  | `${'add' | 'min' | 'max' | 'shiftLeft' | 'shiftRight'}U16x2`
  | 'bitSelect32'
  | 'permuteByNibbles'
  | 'permuteByBytes';

/** As `amdApproximateF32`. */
type ApproximateRoutine = `approximate${'Rcp' | 'Rsqrt' | 'Sqrt' | 'Ex2'}`;

export type WarpRoutineName =
  ApproximateRoutine | FloatRoutine | ConversionRoutine | IntegerRoutine;

/** Bit n of a mask is lane n. */
interface LaneRoutines {
  selectLanes(d: number, ifSet: number, ifClear: number, mask: number): void;
  mergeLanes(d: number, source: number, mask: number): void;
  broadcast(d: number, word: number): void;
  /** The 16 bits at `lowShift` go low and those at `highShift` high; then `and`, then `xor`. */
  arrangeHalves(
    d: number,
    a: number,
    lowShift: number,
    highShift: number,
    and: number,
    xor: number,
  ): void;
}

/**
 * Routines shaped after gfx instructions. The shifts move `a` by `b`, and decline unless all lanes
 * have one count. A 64-bit value is two registers in a row. Masks and single words are given by
 * their heap offsets; each `mask` routine writes one to `d`.
 */
type GfxRoutine =
  | `${'orThree' | 'xorThree' | 'andOr' | 'addThree' | 'shiftLeftOr' | 'shiftLeftAdd'}32`
  | `${'mul' | 'mad'}U24`
  | `flush${'F32' | 'F16x2'}`
  | `permute${'Own' | 'Other'}Rows`
  | `mask${'LessU' | 'Carry' | 'CarryAfterCarry'}32`
  | 'mulHighU32'
  | 'madU64U32'
  | 'shiftLeft64'
  | 'addWithCarry32'
  | 'selectByMask'
  | `maskRelation${'F' | 'S' | 'U'}${16 | 32}`
  | `compareScalars${'S32' | 'U32'}`
  | `with${'Low' | 'High'}Halves`
  | `${'madU64U32' | 'shiftLeft64'}Wave64`
  | `${'divisionScale' | 'divisionFixup' | 'ldexp' | 'clamp' | 'minOfThree' | 'maxOfThree'}F32`
  | `${'nearest' | 'floor' | 'ceil' | 'trunc' | 's32To' | 'u32To'}F32`
  | `f32To${'S32' | 'U32'}`
  | `${'extractU' | 'alignBits' | 'addShiftLeft' | 'xorAdd'}32`
  | `${'mul' | 'mad'}S24`
  | `${'sub' | 'mul' | 'minS' | 'maxS'}16x2`
  | 'maskScalesQuotient'
  | 'isZeroWord'
  | 'incrementWord'
  | 'logStore'
  | 'countBelowLanes'
  | 'isMovedByWords'
  | `fmaTo${'Low' | 'High'}Halves`
  | 'fmaFromHalves'
  | 'fmaToF16'
  | 'packF16'
  | `lacksMagnitude${'F32' | 'F16x2'}`
  | 'gatherLanes'
  | 'andWords'
  | 'widenWord'
  | 'decline'
  | 'broadcastWord'
  | 'copyWord';

/** Routines shaped after PTX instructions. wasm/ptx/ and wasm/warp/wide.ts explain them. */
type PtxRoutine =
  | `relate${'S32' | 'U32' | 'F32' | 'S64' | 'U64'}`
  | `clampedShift${'Left' | 'RightS' | 'RightU'}64`
  | `${'absolute' | 'negated'}${'F32' | 'F16x2'}`
  | `${'signed' | 'unsigned'}ToFloat`
  | `${'add' | 'sub'}Wide`
  | `${'madWide' | 'upperProduct' | 'absolute'}S32`
  | `${'quotient' | 'root'}F32`
  | 'mad64'
  | 'floatToSigned'
  | 'joinLowHalves'
  | 'dotSignedBytes'
  | 'combinePredicates'
  | 'rowsToMatrix'
  | 'matrixToRows'
  | 'transposeHalves';

/** `addresses` is the heap offset of a double for each lane, and `offsets` that of a word for each. */
interface MemoryRoutines {
  addresses32(addresses: number, register: number, offset: number): void;
  addresses64(addresses: number, register: number, offset: number): void;
  /**
   * Returns those of `lanes` whose address is aligned and at most `lastOffset` past `base`, and
   * sets their offsets to `heapOffset` plus that distance.
   */
  placeLanes(
    offsets: number,
    addresses: number,
    lanes: number,
    base: number,
    lastOffset: number,
    heapOffset: number,
    alignment: number,
  ): number;
  /** These move the word that lies `skip` bytes past each lane's offset. */
  gatherWords(register: number, offsets: number, lanes: number, skip: number): void;
  scatterWords(register: number, offsets: number, lanes: number, skip: number): void;
  /** These move 1, 2 or 4 bytes of a register in all lanes. `first` is where lane 0 has them. */
  gatherElements(first: number, offsets: number, bytes: number, skip: number): void;
  scatterElements(first: number, offsets: number, bytes: number, skip: number): void;
}

/** Takes its operands from a record. Returns 0 to decline, with nothing changed. */
export type RecordRoutine = (record: number, base: number, lanes: number) => 0 | 1;

/** Loads, stores and the race detector. The files of wasm/memory/ explain these. */
interface MachineRoutines {
  enterWave(record: number): void;
  forgetTransitions(used: number): void;
  beginAccess(site: number, kind: number): void;
  nextCell(cell: number, region: number, byte: number): number;
  takeRivalStore(): number;
  boundariesOf(offsets: number, lanes: number, bytes: number, cellBits: number): number;
  quadsOf(offsets: number, lanes: number, bytes: number): number;
  recordLanes(
    region: number,
    offsets: number,
    lanes: number,
    firstLane: number,
    bytes: number,
    quads: number,
  ): void;
  spreadFlags(to: number, cells: number, count: number, cellBits: number): void;
  readonly transfer: RecordRoutine;
  readonly loadWord: RecordRoutine;
  readonly loadTwoWords: RecordRoutine;
  readonly enterBuffer: RecordRoutine;
}

/** What wasm/memory/machine.ts declares. */
export interface MachineHost {
  reportUnwritten(site: number, lane: number, byte: number): void;
  reportRace(earlier: number, later: number, region: number, byte: number): void;
  reportUnseenStore(earlier: number, later: number, region: number, byte: number): void;
  growHistories(): void;
}

/** What routine-calls.ts builds on. */
interface CallRunner {
  readonly table: WebAssembly.Table;
  runCalls(calls: number, first: number, end: number, base: number, lanes: number): number;
}

export type SimdRoutines = MatrixRoutines &
  LaneRoutines &
  FusingRoutines &
  MemoryRoutines &
  MachineRoutines &
  CallRunner &
  Readonly<Record<PtxRoutine, WarpRoutine>> &
  Readonly<Record<'mergeResult' | 'shuffleLanes', RecordRoutine>> &
  Readonly<Record<WarpRoutineName | GfxRoutine, WarpRoutine>>;

let host: MachineHost | undefined;

/** Returns whether it is another than before. */
export function setMachineHost(next: MachineHost): boolean {
  const changes = next !== host;
  host = next;
  return changes;
}

const machine = {
  reportUnwritten: (site, lane, byte) => host?.reportUnwritten(site, lane, byte),
  reportRace: (earlier, later, region, byte) => host?.reportRace(earlier, later, region, byte),
  reportUnseenStore: (earlier, later, region, byte) =>
    host?.reportUnseenStore(earlier, later, region, byte),
  growHistories: () => host?.growHistories(),
} satisfies MachineHost;

// Relaxed SIMD is on by default from Node 21. The routines use it only where every CPU gives one result.
if (process.versions.node.startsWith('20.'))
  v8.setFlagsFromString('--experimental-wasm-relaxed-simd');

/** Does what `hostRequest` asks for. Undefined unless host/load.ts has loaded it. */
export let hostWorker: (() => void) | undefined;
const hostSteps = { workOnHost: () => hostWorker?.() };

const module = new WebAssembly.Module(fs.readFileSync(packagePath('dist', 'simd.wasm')));
const instance = new WebAssembly.Instance(module, {
  env: { memory: heapMemory },
  machine,
  'host-steps': hostSteps,
});

/** What wasm/index.ts exports. */
export const simd = instance.exports as unknown as SimdRoutines;

/** Where each routine goes in the module's function table. */
export const ROUTINE_INDEXES: Readonly<Record<string, number>> = reserveIndexes();

function reserveIndexes(): Record<string, number> {
  const names = Object.keys(simd);
  const first = simd.table.grow(names.length);
  return Object.fromEntries(names.map((name, index) => [name, first + index]));
}

export const hostRequest = new Int32Array(heapMemory.buffer, simd.hostRequest(), HostField.count);

export function setHostWorker(worker: typeof hostWorker): void {
  hostWorker = worker;
  simd.useHostSteps(worker !== undefined);
}

/** Whether a relaxed multiply-add rounds only once here. */
export const CPU_FUSES = simd.useFusing(1) === 1;
