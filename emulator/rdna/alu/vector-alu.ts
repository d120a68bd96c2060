/** Turns an `Operation` and an instruction's operands and modifiers into a step. */
import { kernelCall } from '../../numerics/kernel-calls.js';
import { simd } from '../../numerics/simd-kernels.js';
import type { Compiler, Instruction } from '../instruction.js';
import { sgpr, vgpr, type Operand } from '../operands.js';
import { Sgpr, sgprOffset, Vgpr } from '../registers.js';
import { sequence, withCall, type Step } from '../step.js';
import { withDpp } from './dpp.js';
import { resultAdjustments } from './float-adjustments.js';
import { BIT, type Kind } from './kinds.js';
import type { Operation } from './operation.js';
import { flagStep, resultStep, type Placement } from './row-step.js';
import { insertHalfStep } from './rows.js';
import { encodingOf, maskRegister, stageSource, type Selection } from './vector-sources.js';

/** `op_sel` has a bit for each source, and this one for the destination. */
const DESTINATION_BIT = 3;

/** @param writesExec For `v_cmpx`, which names no destination. */
export function vectorAlu(operation: Operation, writesExec = false): Compiler {
  const destinations = Number(Boolean(operation.result)) + Number(Boolean(operation.flag));
  const firstSource = writesExec ? 0 : destinations;
  return (instruction) => {
    const compile = (): Step => {
      const clamps = operation.clamped && instruction.takeFlag('clamp');
      const chosen = (clamps && operation.clamped) || operation;
      const flagDestination = writesExec ? Sgpr.exec : undefined;
      return compileOperation(instruction, chosen, firstSource, flagDestination);
    };
    return withDpp(instruction, firstSource, compile, writesExec);
  };
}

function compileOperation(
  instruction: Instruction,
  operation: Operation,
  firstSource: number,
  fixedFlagDestination: number | undefined,
): Step {
  const { result, flag } = operation;
  const highHalves = takeHighHalves(instruction, operation);
  const steps: Step[] = [];
  if (operation.approximate) steps.push(recordApproximation(instruction));
  const placement = stageSources(instruction, operation, firstSource, highHalves, steps);

  const flagDestination =
    flag && (fixedFlagDestination ?? instruction.scalarDestination(firstSource - 1));
  const keepsFlag = flagDestination !== undefined && flagDestination !== Sgpr.sink;
  if (keepsFlag) {
    // A carry must not replace EXEC or the carry in before the sum is done.
    steps.push(
      flagStep(instruction, operation, result ? Sgpr.staging : flagDestination, placement),
    );
  }
  if (result) {
    const toHighHalf = ((highHalves >>> DESTINATION_BIT) & 1) === 1;
    const compute = (register: number): Step =>
      resultStep(instruction, operation, register, placement);
    steps.push(...resultSteps(instruction, result.kind, compute, toHighHalf));
  }
  if (result && keepsFlag) steps.push(copyMask(flagDestination));
  return sequence(steps);
}

export function recordApproximation({ mnemonic }: Instruction): Step {
  return ({ context }) => void context.block.approximations.add(mnemonic);
}

function copyMask(destination: number): Step {
  const step: Step = ({ sgprs, size }) => {
    sgprs[destination] = sgprs[Sgpr.staging];
    if (size === 64) sgprs[destination + 1] = sgprs[Sgpr.staging + 1];
  };
  if (destination === Sgpr.exec) return step;
  return withCall(
    step,
    kernelCall(simd.copyWord, sgprOffset(32, destination), sgprOffset(32, Sgpr.staging)),
  );
}

/** VOP3's `op_sel` bits, from the encoding: for some instructions objdump does not print them. */
function takeHighHalves(instruction: Instruction, { result, flag, ownsOpSel }: Operation): number {
  // With a second destination, the same bits name that register.
  if (encodingOf(instruction) !== 'vop3' || (result && flag) || ownsOpSel) return 0;
  instruction.take('op_sel');
  return (instruction.site.words[0] >>> 11) & 15;
}

function takePackedSelections(instruction: Instruction): Selection[] {
  const [low, high, negateLow, negateHigh] = ['op_sel', 'op_sel_hi', 'neg_lo', 'neg_hi'].map(
    (name) => instruction.takeList(name),
  );
  return [0, 1, 2].map((index) => ({
    lowFromHigh: low?.[index] === 1,
    highFromLow: high?.[index] === 0,
    negateLow: negateLow?.[index] === 1,
    negateHigh: negateHigh?.[index] === 1,
  }));
}

function stageSources(
  instruction: Instruction,
  { sources: kinds, implicit }: Operation,
  firstSource: number,
  highHalves: number,
  steps: Step[],
): Placement {
  const operands = instruction.operands.slice(firstSource);
  if (implicit) operands.push(implicitOperand(instruction, implicit));
  if (operands.length !== kinds.length) throw instruction.unsupported('this number of operands');
  const packedSelections = encodingOf(instruction) === 'vop3p' && takePackedSelections(instruction);

  const sources: number[] = [];
  let mask: number | undefined;
  operands.forEach((operand, index) => {
    const kind = kinds[index];
    if (kind === BIT) {
      mask = maskRegister(instruction, operand);
      return;
    }
    const lowFromHigh = isHighHalf(operand) || ((highHalves >>> index) & 1) === 1;
    const selection = packedSelections ? packedSelections[index] : { lowFromHigh };
    sources.push(stageSource(instruction, steps, index, { operand, kind, selection }));
  });
  return { sources, mask };
}

function isHighHalf(operand: Operand): boolean {
  return operand.type === 'vgpr' && operand.highHalf === true;
}

function implicitOperand(instruction: Instruction, implicit: Operation['implicit']): Operand {
  if (implicit === 'destination') return instruction.vgpr(0);
  return implicit === 'vcc' ? sgpr(Sgpr.vcc) : vgpr(Vgpr.laneIds);
}

/**
 * Computes a result, adjusts it and writes it to operand 0. On gfx11 and gfx12 alike, a 16-bit
 * result leaves the other half of its register as it was.
 */
export function resultSteps(
  instruction: Instruction,
  kind: Kind,
  compute: (register: number) => Step,
  toHighHalf: boolean,
): Step[] {
  const { index, highHalf } = instruction.vgpr(0);
  const adjust = (register: number): Step[] =>
    resultAdjustments(instruction, kind).map((adjustment) =>
      resultStep(instruction, adjustment, register, { sources: [register] }),
    );
  if (kind.bits === 16) {
    const shift = toHighHalf || highHalf ? 16 : 0;
    const insert = insertHalfStep(index, Vgpr.result, shift);
    return [compute(Vgpr.result), ...adjust(Vgpr.result), insert];
  }
  if (toHighHalf) throw instruction.unsupported('op_sel on a whole-register destination');
  return [compute(index), ...adjust(index)];
}
