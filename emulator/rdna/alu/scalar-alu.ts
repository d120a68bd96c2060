import type { FloatMode } from '../float-mode.js';
import type { Compiler, Instruction } from '../instruction.js';
import type { Operand } from '../operands.js';
import { Sgpr } from '../registers.js';
import type { Step } from '../step.js';
import type { GfxWave } from '../wave.js';
import { inputFlush, resultAdjustments } from './float-adjustments.js';
import { B32, BIT, type Kind, type Value } from './kinds.js';
import { resultOf, type LaneFunction, type Operation } from './operation.js';
import { constantWords, wordReader } from './uniform-sources.js';
import { recordApproximation } from './vector-alu.js';

type Reader = (wave: GfxWave) => Value;
type Writer = (wave: GfxWave, value: Value) => void;

const SCC: Operand = { type: 'scc', text: 'src_scc' };

const wide = new BigUint64Array(1);
const wideSigned = new BigInt64Array(wide.buffer);
const wideWords = new Int32Array(wide.buffer);

/** The operation runs once. Its `BIT` source and its flag are SCC. */
export function scalarAlu(operation: Operation): Compiler {
  return (instruction) => {
    const { result, flag, sources, implicit, approximate } = operation;
    const operands = instruction.operands.slice(result ? 1 : 0);
    if (implicit === 'destination') operands.push(instruction.sgpr(0));
    if (sources.at(-1) === BIT) operands.push(SCC);
    if (operands.length !== sources.length)
      throw instruction.unsupported('this number of operands');

    const quick = wordStep(instruction, operation, operands);
    if (quick) return quick;

    const { mode } = instruction.site;
    const readers = operands.map((operand, index) => reader(instruction, operand, sources[index]));
    const compute = result && applier(result.lane, readers, mode);
    const write = result && writer(instruction, result.kind);
    const test = typeof flag === 'function' && applier(flag, readers, mode);
    const record = approximate && recordApproximation(instruction);
    const destination = result ? instruction.scalarDestination(0) : 0;
    const lastWord = destination + Number(result?.kind.bits === 64);

    return (wave: GfxWave) => {
      const scc = test ? Number(test(wave)) : wave.scc;
      if (compute && write) write(wave, compute(wave));
      if (record) record(wave);
      const { sgprs } = wave;
      wave.scc = flag === 'nonzero' ? Number((sgprs[destination] | sgprs[lastWord]) !== 0) : scc;
    };
  };
}

/** A word is the scalar register `index` or-ed with `constant`; one of the two is always 0. */
function plainWord(
  instruction: Instruction,
  operand: Operand | undefined,
  kind: Kind = B32,
): { index: number; constant: number } | undefined {
  if (kind.bits !== 32 || kind.format || operand?.negated || operand?.absolute) return undefined;
  if (!operand || operand.type === 'sgpr')
    return { index: operand?.index ?? Sgpr.zeros, constant: 0 };
  if (!('value' in operand)) return undefined;
  return { index: Sgpr.zeros, constant: constantWords(instruction, operand, kind)[0] };
}

/** Most scalar instructions take two 32-bit integers and perhaps SCC. This spares them the readers. */
function wordStep(
  instruction: Instruction,
  { result, flag, sources }: Operation,
  operands: readonly Operand[],
): Step | undefined {
  const [first, second] = [0, 1].map((at) => plainWord(instruction, operands[at], sources[at]));
  const givesWord = !result || (result.kind.bits === 32 && !result.kind.format);
  if (!first || !second || !givesWord || (sources[2] ?? BIT) !== BIT) return undefined;
  const { index: aIndex, constant: aConstant } = first;
  const { index: bIndex, constant: bConstant } = second;
  const [aSigned, bSigned] = sources.map(({ signed }) => signed);
  const destination = result ? instruction.scalarDestination(0) : Sgpr.sink;
  const lane = result?.lane;

  return (wave) => {
    const { sgprs, scc } = wave;
    const aWord = sgprs[aIndex] | aConstant;
    const bWord = sgprs[bIndex] | bConstant;
    const a = aSigned ? aWord : aWord >>> 0;
    const b = bSigned ? bWord : bWord >>> 0;
    if (lane) sgprs[destination] = lane(a, b, scc) as number;
    if (flag === 'nonzero') wave.scc = Number(sgprs[destination] !== 0);
    else if (flag) wave.scc = Number(flag(a, b, scc));
  };
}

function applier<Result>(
  lane: LaneFunction<Result>,
  [a, b, c]: readonly Reader[],
  mode: FloatMode,
): (wave: GfxWave) => Result {
  if (c) return (wave) => lane(a(wave), b(wave), c(wave), mode);
  if (b) return (wave) => lane(a(wave), b(wave), mode);
  return (wave) => lane(a(wave), mode);
}

function reader(instruction: Instruction, operand: Operand, kind: Kind): Reader {
  const { format } = kind;
  let read = bitsReader(instruction, operand, kind);
  const then = (change: (value: Value) => Value): void => {
    const inner = read;
    read = (wave) => change(inner(wave));
  };
  if (operand.absolute || operand.negated) {
    if (!format) throw instruction.unsupported('neg or abs on an integer source');
    if (operand.absolute) then((value) => (format.hasSign(value) ? format.negate(value) : value));
    if (operand.negated) then((value) => format.negate(value));
  }
  const flush = inputFlush(instruction, kind);
  if (flush) then(resultOf(flush).lane);
  return read;
}

function bitsReader(instruction: Instruction, operand: Operand, kind: Kind): Reader {
  const low = wordReader(instruction, operand, kind);
  if (kind.bits === 64) {
    const high = wordReader(instruction, operand, kind, 1);
    const view = kind.signed ? wideSigned : wide;
    return (wave) => {
      wideWords[0] = low(wave);
      wideWords[1] = high(wave);
      return view[0];
    };
  }
  if (kind.bits === 16) {
    return kind.signed ? (wave) => (low(wave) << 16) >> 16 : (wave) => low(wave) & 0xffff;
  }
  return kind.signed ? low : (wave) => low(wave) >>> 0;
}

/** Unlike a vector register, a scalar one loses its high half to a 16-bit result. */
function writer(instruction: Instruction, kind: Kind): Writer {
  const index = instruction.scalarDestination(0);
  if (kind.bits === 64) {
    return ({ sgprs }, value) => {
      wide[0] = value as bigint;
      sgprs[index] = wideWords[0];
      sgprs[index + 1] = wideWords[1];
    };
  }
  const { mode } = instruction.site;
  const adjustments = resultAdjustments(instruction, kind).map((each) => resultOf(each).lane);
  const kept = kind.bits === 16 ? 0xffff : -1;
  return ({ sgprs }, value) => {
    let adjusted = value;
    for (const adjust of adjustments) adjusted = adjust(adjusted, mode);
    sgprs[index] = (adjusted as number) & kept;
  };
}
