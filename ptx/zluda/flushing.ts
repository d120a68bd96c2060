/** Which instructions flush subnormals under ZLUDA. It is the mode that decides, and not `.ftz`. */
import type { InstructionForm } from '../instruction/form.js';
import type { FormName } from '../instruction/table.js';
import type { Instruction, PtxFunction } from '../syntax/ast.js';
import {
  demandsOf,
  isRoundedDivision,
  kernelModes,
  overrideModes,
  type FloatClass,
} from './denormal-modes.js';

/** Whether the instruction's subnormal operands and results of that type count as zeros. */
export type FlushRule = (form: InstructionForm, type: string) => boolean;

const COMPUTING = new Set<FormName | undefined>([
  ...(['addFloat', 'subtractFloat', 'multiplyFloat', 'fma'] as const),
  ...(['minFloat', 'maxFloat', 'set', 'setp'] as const),
]);

/** A bf16 is widened first, so it is the mode for f32 that acts on it. */
export function actingClassOf(type: string): FloatClass {
  return type === 'f32' || type.startsWith('bf16') ? 'f32' : 'f16AndF64';
}

/** Whether a mode acts on values of this type in the instruction, which does not ask for it. */
export function inheritsMode(form: InstructionForm, type: string): boolean {
  const { name, opcode, types, flushes, mma } = form;
  if (demandsOf({ form })[actingClassOf(type)]) return false;
  // These two change a bit, and `.ftz` adds a step that follows the mode.
  if (name === 'absFloat' || name === 'negateFloat') return flushes;
  // ZLUDA converts C and D of a product, and the results of `tex`, between f16 and f32.
  if (mma || name === 'tex') return type === 'f16';
  if (opcode === 'cvt') return type === 'bf16' && types[1] === 'bf16';
  return COMPUTING.has(name) && !flushes;
}

/** These become moves, shifts or integer arithmetic, whatever they ask for. */
function handlesBitsOnly({
  opcode,
  types,
  flushes,
  saturation,
  ...form
}: InstructionForm): boolean {
  if (opcode !== 'cvt' || saturation) return false;
  const isMove = types[0] === types[1] && !flushes && !form.integralRounding;
  return isMove || (types.includes('f32') && types.some((type) => type.startsWith('bf16')));
}

export function instructionsIn(functions: readonly PtxFunction[]): Instruction[] {
  return functions.flatMap(({ statements }) =>
    statements.filter((statement) => statement.kind === 'instruction'),
  );
}

/** @param functions An entry and all that it calls. */
export function flushRule(functions: readonly PtxFunction[], ignoreDenormal: boolean): FlushRule {
  const instructions = instructionsIn(functions);
  const { modes, mixed } = kernelModes(instructions, ignoreDenormal);
  const ofPort = overrideModes(instructions, ignoreDenormal);
  return (form, type) => {
    // Only `wmma` scales a product's f32 sums, and does so in the mode that a port is built in.
    if (form.mma && type === 'f32') return ofPort.f32 === 'flush';
    if (handlesBitsOnly(form)) return false;
    const floats = actingClassOf(type);
    const kernelFlushes = modes[floats] === 'flush';
    // Where the kernel switches, the mode in force is not known. doubts.ts says when that matters.
    if (inheritsMode(form, type))
      return mixed.includes(floats) && !form.mma ? form.flushes : kernelFlushes;
    const demand = demandsOf({ form })[floats];
    if (!demand) return form.flushes;
    const isIgnored = ignoreDenormal && floats === 'f32' && !isRoundedDivision(form);
    return isIgnored ? kernelFlushes : demand === 'flush';
  };
}
