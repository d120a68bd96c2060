import type { Instruction } from '../instruction.js';
import type { Compiler } from '../opcode.js';
import { SCC, type Operand } from '../operands.js';
import type { Action } from '../action.js';
import type { FloatMode } from '../float-mode.js';
import type { GfxWave } from '../wave.js';
import { inputFlush, resultAdjustments } from './float-adjustments.js';
import { BIT, type Kind, type Value } from './kinds.js';
import { wide, wideSigned, wideWords } from './lane-loops.js';
import { resultOf, type LaneFunction, type Operation } from './operation.js';
import { withScalarRoutine } from './scalar-routines.js';
import { wordReader } from './uniform-sources.js';
import { recordApproximation } from './vector-alu.js';

type Reader = (wave: GfxWave) => Value;
type Writer = (wave: GfxWave, value: Value) => void;

/** The operation runs once. Its `BIT` source and its flag are SCC. */
export function scalarAlu(operation: Operation): Compiler {
  return (instruction) => {
    const { result, flag, sources, implicit, approximate, relation } = operation;
    const operands = instruction.operands.slice(result ? 1 : 0);
    if (implicit === 'destination') operands.push(instruction.alsoReads(instruction.sgpr(0)));
    if (sources.at(-1) === BIT) operands.push(instruction.alsoReads(SCC));
    if (flag) instruction.alsoWrites(SCC);
    instruction.ignoresExec = true;
    instruction.isTranscendental = operation.transcendental ?? false;
    if (operands.length !== sources.length)
      throw instruction.unsupported('this number of operands');

    const { mode } = instruction.site;
    const readers = operands.map((operand, index) => reader(instruction, operand, sources[index]));
    const compute = result && applier(result.lane, readers, mode);
    const test = typeof flag === 'function' && applier(flag, readers, mode);
    const write = result && writer(instruction, result.kind);
    const record = approximate && recordApproximation(instruction);
    const destination = result ? instruction.scalarDestination(0) : 0;
    const lastWord = destination + Number(result?.kind.bits === 64);

    const action: Action = (wave) => {
      const scc = test ? Number(test(wave)) : wave.scc;
      if (compute && write) write(wave, compute(wave));
      if (record) record(wave);
      const { sgprs } = wave;
      wave.scc = flag === 'nonzero' ? Number((sgprs[destination] | sgprs[lastWord]) !== 0) : scc;
    };
    return withScalarRoutine(instruction, action, { operands, kinds: sources, relation });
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
