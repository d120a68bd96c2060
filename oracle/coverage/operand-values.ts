/** Reads what an operand holds in the lanes of a warp, as numbers. */
import { bf16, e4m3, e5m2, f16, f32, f64 } from '../../emulator/numerics/formats.js';
import { Decoder } from '../../emulator/ptx/decode/decoder.js';
import { LANES, lowestLane, type Slot } from '../../emulator/ptx/decode/slots.js';
import type { FunctionCode } from '../../emulator/ptx/run/function-code.js';
import type { Warp } from '../../emulator/ptx/run/warp.js';
import { heapI32, heapView } from '../../emulator/simd/heap.js';
import { floatTypeOf } from '../../ptx/analysis/data-flow.js';
import type { Instruction } from '../../ptx/syntax/ast.js';
import { typeBits } from '../../ptx/syntax/types.js';
import { SpliceError } from '../../support/errors.js';
import { remembered } from '../../support/lazy.js';

export const FLOAT_FORMATS = { e4m3, e5m2, f16, bf16, f32, f64 };

/** Enough for a pair in every lane. */
export const MOST_VALUES = 2 * LANES;

/** Puts the values of `lanes` into `into`, and returns their number. */
export type ValueReader = (warp: Warp, lanes: number, into: Float64Array) => number;

/** Takes the index of a lane's first word in the heap, and which of a pair to read. */
type ElementReader = (at: number, element: number) => number;

const tables = new Map<string, Float32Array>();
const double = new DataView(new ArrayBuffer(8));

type NarrowType = 'e4m3' | 'e5m2' | 'f16' | 'bf16';

/** The value of each pattern of bits. */
export function decodingTable(type: NarrowType): Float32Array {
  const format = FLOAT_FORMATS[type];
  return remembered(tables, type, () =>
    new Float32Array(2 ** format.width).map((_, bits) => format.decode(bits)),
  );
}

function narrowFloats(type: NarrowType): ElementReader {
  const { width } = FLOAT_FORMATS[type];
  const table = decodingTable(type);
  return (at, element) => table[(heapI32[at] >>> (element * width)) & (table.length - 1)];
}

function readDouble(at: number): number {
  double.setInt32(0, heapI32[at + LANES]);
  double.setInt32(4, heapI32[at]);
  return double.getFloat64(0);
}

function elementReader(type: string): ElementReader {
  const float = floatTypeOf(type);
  if (float === 'f64') return readDouble;
  if (float === 'f32') return (at) => heapView.getFloat32(4 * at, true);
  if (float) return narrowFloats(float);

  const bits = typeBits(type.replace(/x2$/, '')) ?? 32;
  const isSigned = type.startsWith('s');
  if (bits === 64) {
    const high = (at: number): number => (isSigned ? heapI32[at] : heapI32[at] >>> 0);
    return (at) => high(at + LANES) * 2 ** 32 + (heapI32[at] >>> 0);
  }
  return (at, element) => {
    const atTop = heapI32[at] << (32 - bits * (element + 1));
    return isSigned ? atTop >> (32 - bits) : atTop >>> (32 - bits);
  };
}

/** Undefined for what the emulator computes only as the instruction runs, or does not model. */
function decoded<T>(op: Decoder, decode: () => T): T | undefined {
  try {
    const result = decode();
    return op.hasComputedOperands ? undefined : result;
  } catch (error) {
    if (error instanceof SpliceError) return undefined;
    throw error;
  }
}

function slotOf(code: FunctionCode, instruction: Instruction, position: number): Slot | undefined {
  const op = new Decoder(code, instruction);
  return decoded(op, () => op.source(position, instruction.form.operands[position].type));
}

export function valueReader(
  code: FunctionCode,
  instruction: Instruction,
  position: number,
): ValueReader | undefined {
  const { type } = instruction.form.operands[position];
  const slot = slotOf(code, instruction, position);
  if (slot === undefined) return undefined;
  const read = elementReader(type);
  const isPair = type.endsWith('x2');
  return (warp, lanes, into) => {
    const first = warp.at(slot);
    let count = 0;
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      const at = first + lowestLane(rest);
      into[count++] = read(at, 0);
      if (isPair) into[count++] = read(at, 1);
    }
    return count;
  };
}

/** Gives bits for a value. */
export interface Judge {
  /** Judges of one name give the same bits. */
  readonly name: string;
  readonly judge: (value: number) => number;
}

/** A judge's bits for each pattern of a narrow float. As bytes, they stay in the CPU's cache. */
interface VerdictTable {
  readonly verdicts: Uint8Array;
  /** How far they were moved down. */
  readonly shift: number;
}

const verdictTables = new Map<string, VerdictTable>();

function tabulate(type: NarrowType, judge: Judge['judge']): VerdictTable {
  const whole = Int32Array.from(decodingTable(type), judge);
  const used = whole.reduce((all, bits) => all | bits);
  const shift = Math.max(0, 24 - Math.clz32(used));
  if ((used >>> shift) << shift !== used) throw new Error("a judge's bits lie too far apart");
  return { verdicts: Uint8Array.from(whole, (bits) => bits >>> shift), shift };
}

/** Gives the judge's bits for all the values of `lanes` together. */
export function judgingReader(
  code: FunctionCode,
  instruction: Instruction,
  position: number,
  { name, judge }: Judge,
): ((warp: Warp, lanes: number) => number) | undefined {
  const { type } = instruction.form.operands[position];
  const float = floatTypeOf(type);
  if (!float || float === 'f32' || float === 'f64') {
    const read = valueReader(code, instruction, position);
    return read && ((warp, lanes) => judgeEach(judge, read(warp, lanes, judged)));
  }

  // A search judges millions of values, and a narrow float has few.
  const slot = slotOf(code, instruction, position);
  if (slot === undefined) return undefined;
  const key = `${name} ${float}`;
  const { verdicts, shift } = remembered(verdictTables, key, () => tabulate(float, judge));
  const mask = verdicts.length - 1;
  const secondShift = type.endsWith('x2') ? FLOAT_FORMATS[float].width : 0;
  return (warp, lanes) => {
    const first = warp.at(slot);
    let bits = 0;
    for (let lane = 0; lane < LANES; lane++) {
      const word = heapI32[first + lane];
      const ofLane = verdicts[word & mask] | verdicts[(word >>> secondShift) & mask];
      if ((lanes >>> lane) & 1) bits |= ofLane;
    }
    return bits << shift;
  };
}

const judged = new Float64Array(MOST_VALUES);

function judgeEach(judge: Judge['judge'], count: number): number {
  let bits = 0;
  for (let index = 0; index < count; index++) bits |= judge(judged[index]);
  return bits;
}

/** Gives a bit for each lane in which a predicate holds. */
export function predicateReader(
  code: FunctionCode,
  instruction: Instruction,
  position: number,
): ((warp: Warp) => number) | undefined {
  const op = new Decoder(code, instruction);
  const source = decoded(op, () => op.predicate(position));
  return source && ((warp) => warp.test(source));
}
