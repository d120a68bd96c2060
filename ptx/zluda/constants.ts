/** Finds the operands that LLVM sees as constants, and so computes with while it compiles. */
import { valueFlowOf } from '../analysis/value-flow.js';
import { accessesOf, isCopy } from '../instruction/accesses.js';
import type { Instruction, Operand, PtxFunction, Register } from '../syntax/ast.js';
import { forEachOperand } from '../syntax/operands.js';
import { remembered } from '../../support/lazy.js';

/**
 * `constant` is sure to be folded. `possible` comes from constants alone, but through a choice, a
 * loop or a routine, which LLVM may or may not resolve.
 */
type Constancy = 'constant' | 'possible' | 'varying';

/** About how many registers, and writers of each, `hasVaryingSourceNearby` looks at. */
const NEARBY = 64;

const found = new WeakMap<PtxFunction, Map<Register, Constancy>>();

export function constancyOf(fn: PtxFunction, operand: Operand): Constancy {
  if (operand.kind === 'float' || operand.kind === 'integer') return 'constant';
  if (operand.kind !== 'register') return 'varying';
  if (!found.has(fn) && hasVaryingSourceNearby(fn, operand.register)) return 'varying';
  return remembered(found, fn, () => findConstancies(fn)).get(operand.register) ?? 'varying';
}

export function isConstant(fn: PtxFunction, operand: Operand): boolean {
  return constancyOf(fn, operand) === 'constant';
}

/** The bits of a literal, or of a register that only copies of one fill. An f32 for a decimal. */
export function literalBitsOf(fn: PtxFunction, operand: Operand): bigint | undefined {
  if (operand.kind === 'integer') return operand.value;
  if (operand.kind === 'float')
    return operand.width === 32 ? operand.bits : bitsAsF32(operand.value);
  if (operand.kind !== 'register' || !isConstant(fn, operand)) return undefined;
  const [writer] = valueFlowOf(fn).writersOf(operand.register);
  return isCopy(writer) ? literalBitsOf(fn, writer.operands[1]) : undefined;
}

function bitsAsF32(value: number): bigint {
  return BigInt(new Uint32Array(Float32Array.of(value).buffer)[0]);
}

/** LLVM does not fold AMD's own instructions, which these become. */
function isFoldable({ form: { effects, opcode, approximation } }: Instruction): boolean {
  const isHardware = approximation && ['sqrt', 'rsqrt', 'ex2', 'lg2', 'tanh'].includes(opcode);
  return effects.pure && !isHardware;
}

/** Some of these are plain IR, and some are steps of AMD's own. */
function isRoundedRoutine({ form: { name } }: Instruction): boolean {
  return name === 'divideFloat' || name === 'rcp' || name === 'sqrt';
}

function findConstancies(fn: PtxFunction): Map<Register, Constancy> {
  const flow = valueFlowOf(fn);
  const varying = varyingRegisters(fn);
  const constancies = new Map<Register, Constancy>();
  const isKnown = (register: Register): boolean => constancies.get(register) === 'constant';
  // A source that is written further down belongs to a loop, and is not yet known here.
  for (const instruction of flow.instructions) {
    for (const register of accessesOf(instruction).writes) {
      if (varying.has(register) || constancies.has(register)) continue;
      const writers = flow.writersOf(register);
      const isFixed =
        !isRoundedRoutine(instruction) &&
        dataSourcesOf(instruction, true).every(isKnown) &&
        areOneValue(fn, writers, isKnown);
      constancies.set(register, isFixed ? 'constant' : 'possible');
    }
  }
  return constancies;
}

/** Whether there is one writer, or all copy the same literal. */
function areOneValue(
  fn: PtxFunction,
  writers: readonly Instruction[],
  isKnown: (register: Register) => boolean,
): boolean {
  const copied = (operand: Operand): bigint | undefined => {
    if (operand.kind === 'float') return operand.bits;
    if (operand.kind === 'integer') return operand.value;
    if (operand.kind !== 'register' || !isKnown(operand.register)) return undefined;
    const [writer] = valueFlowOf(fn).writersOf(operand.register);
    return isCopy(writer) ? copied(writer.operands[1]) : undefined;
  };
  if (writers.length === 1) return true;
  const values = new Set(
    writers.map((each) => (isCopy(each) ? copied(each.operands[1]) : undefined)),
  );
  return values.size === 1 && !values.has(undefined);
}

function dataSourcesOf(instruction: Instruction, withPredicates: boolean): Register[] {
  const { reads } = accessesOf(instruction);
  const sources = instruction.guard ? reads.slice(1) : reads;
  return sources.filter(({ type }) => withPredicates || type !== 'pred');
}

function namesRunTimeValue({ operands }: Instruction): boolean {
  let names = false;
  for (const operand of operands) {
    forEachOperand(operand, ({ kind }) => (names ||= kind === 'special' || kind === 'symbol'));
  }
  return names;
}

function alwaysVaries(instruction: Instruction): boolean {
  return !isFoldable(instruction) || namesRunTimeValue(instruction);
}

/** This settles most operands, and so saves going through the whole function. */
function hasVaryingSourceNearby(fn: PtxFunction, start: Register): boolean {
  const sources = new Set([start]);
  for (const register of sources) {
    const writers = valueFlowOf(fn).writersOf(register).slice(0, NEARBY);
    if (writers.some(alwaysVaries)) return true;
    if (sources.size > NEARBY) break;
    for (const source of writers.flatMap((each) => dataSourcesOf(each, false))) sources.add(source);
  }
  return false;
}

/** Those into which memory, a parameter or a thread's position flows as data. */
function varyingRegisters(fn: PtxFunction): Set<Register> {
  const flow = valueFlowOf(fn);
  const roots = flow.instructions.filter(alwaysVaries);
  const varying = new Set([
    ...fn.parameters.flatMap(({ register }) => register ?? []),
    ...roots.flatMap((root) => accessesOf(root).writes),
  ]);
  // The loop also visits the registers that are added while it runs.
  for (const register of varying) {
    for (const reader of flow.readersOf(register)) {
      if (!dataSourcesOf(reader, false).includes(register)) continue;
      for (const written of accessesOf(reader).writes) varying.add(written);
    }
  }
  return varying;
}
