/** Turns an `Operation` and an instruction's operands and modifiers into an action. */
import { simd } from '../../simd/routines.js';
import { joinHalves } from '../../numerics/bits.js';
import type { Instruction } from '../instruction.js';
import { encodingOf } from '../object/encoding.js';
import type { Compiler } from '../opcode.js';
import { vgpr, type Operand } from '../operands.js';
import { vectorPlace, type Place } from '../places.js';
import { Sgpr, Vgpr } from '../registers.js';
import { sequence, type Action } from '../action.js';
import { withDpp } from './dpp.js';
import { resultAdjustments, roundingSite } from './float-adjustments.js';
import { B32, BIT, type Kind } from './kinds.js';
import { op, type Operation } from './operation.js';
import { flagAction, resultAction, type Placement } from './row-action.js';
import { copyMaskAction } from './rows.js';
import { maskRegister, stageSource, type Selection } from './vector-sources.js';

/** `op_sel` has a bit for each source, and this one for the destination. */
const DESTINATION_BIT = 3;

const INSERT_LOW = op(B32, [B32, B32], (old, half) => joinHalves(half, old >>> 16), {
  simd: simd.withLowHalves,
});
const INSERT_HIGH = op(B32, [B32, B32], joinHalves, { simd: simd.withHighHalves });

/** @param writesExec For `v_cmpx`, which names no destination. */
export function vectorAlu(operation: Operation, writesExec = false): Compiler {
  const destinations = Number(Boolean(operation.result)) + Number(Boolean(operation.flag));
  const firstSource = writesExec ? 0 : destinations;
  return (instruction) => {
    const compile = (): Action => {
      const clamps = operation.clamped && instruction.takeFlag('clamp');
      const chosen = (clamps && operation.clamped) || operation;
      if (writesExec) instruction.alsoWrites(instruction.laneMask(Sgpr.exec));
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
): Action {
  const { result, flag } = operation;
  const highHalves = takeHighHalves(instruction, operation);
  const actions: Action[] = [];
  instruction.isTranscendental = operation.transcendental ?? false;
  if (operation.approximate) actions.push(recordApproximation(instruction));
  const placement = stageSources(instruction, operation, firstSource, highHalves, actions);

  const flagDestination =
    flag && (fixedFlagDestination ?? instruction.scalarDestination(firstSource - 1));
  const keepsFlag = flagDestination !== undefined && flagDestination !== Sgpr.sink;
  if (keepsFlag) {
    // A carry must not replace EXEC or the carry in before the sum is done.
    actions.push(flagAction(operation, result ? Sgpr.staging : flagDestination, placement));
  }
  if (result) {
    const toHighHalf = ((highHalves >>> DESTINATION_BIT) & 1) === 1;
    const site = roundingSite(instruction, result.kind);
    const compute = (register: number): Action =>
      resultAction(site, operation, register, placement);
    actions.push(...resultActions(instruction, result.kind, compute, toHighHalf));
  }
  if (result && keepsFlag) actions.push(copyMaskAction(flagDestination, Sgpr.staging));
  return sequence(actions);
}

export function recordApproximation({ mnemonic }: Instruction): Action {
  return ({ context }) => void context.block.approximations.add(mnemonic);
}

/** VOP3's `op_sel` bits, from the encoding: for some instructions objdump does not print them. */
function takeHighHalves(instruction: Instruction, { result, flag, ownsOpSel }: Operation): number {
  // With a second destination, the same bits name that register.
  if (encodingOf(instruction.site.words) !== 'vop3' || (result && flag) || ownsOpSel) return 0;
  instruction.take('op_sel');
  return (instruction.site.words[0] >>> 11) & 15;
}

function takePackedSelections(instruction: Instruction): Selection[] {
  const low = instruction.takeList('op_sel');
  const high = instruction.takeList('op_sel_hi');
  const negateLow = instruction.takeList('neg_lo');
  const negateHigh = instruction.takeList('neg_hi');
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
  actions: Action[],
): Placement {
  const operands = instruction.operands.slice(firstSource);
  if (implicit) operands.push(implicitOperand(instruction, implicit));
  if (operands.length !== kinds.length) throw instruction.unsupported('this number of operands');
  const packedSelections =
    encodingOf(instruction.site.words) === 'vop3p' && takePackedSelections(instruction);

  const sources: Place[] = [];
  let mask: number | undefined;
  operands.forEach((operand, index) => {
    const kind = kinds[index];
    if (kind === BIT) {
      mask = maskRegister(instruction, operand);
      return;
    }
    const lowFromHigh = isHighHalf(operand) || ((highHalves >>> index) & 1) === 1;
    const selection = packedSelections ? packedSelections[index] : { lowFromHigh };
    sources.push(stageSource(instruction, actions, index, { operand, kind, selection }));
  });
  return { sources, mask };
}

function isHighHalf(operand: Operand): boolean {
  return operand.type === 'vgpr' && operand.half === 'high';
}

function implicitOperand(instruction: Instruction, implicit: Operation['implicit']): Operand {
  if (implicit === 'lane') return vgpr(Vgpr.laneIds);
  const register = implicit === 'vcc' ? instruction.laneMask(Sgpr.vcc) : instruction.vgpr(0);
  return instruction.alsoReads(register);
}

/**
 * Computes a result, adjusts it and writes it to operand 0. On gfx11 and gfx12 alike, a 16-bit
 * result leaves the other half of its register as it was.
 */
export function resultActions(
  instruction: Instruction,
  kind: Kind,
  compute: (register: number) => Action,
  toHighHalf: boolean,
): Action[] {
  const { index, half: named } = instruction.vgpr(0);
  const { site } = instruction;
  const half = toHighHalf ? 'high' : (named ?? 'low');
  instruction.vectorDestination(kind.bits === 16 ? { half } : undefined);
  const register = kind.bits === 16 ? Vgpr.result : index;
  const result = vectorPlace(site.waveSize, register);
  const actions = [compute(register)];
  for (const adjustment of resultAdjustments(instruction, kind)) {
    actions.push(resultAction(site, adjustment, register, { sources: [result] }));
  }
  if (kind.bits === 16) {
    const insert = half === 'high' ? INSERT_HIGH : INSERT_LOW;
    const sources = [vectorPlace(site.waveSize, index), result];
    return [...actions, resultAction(site, insert, index, { sources })];
  }
  if (toHighHalf) throw instruction.unsupported('op_sel on a whole-register destination');
  return actions;
}
