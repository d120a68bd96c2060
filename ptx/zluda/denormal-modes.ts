/**
 * ZLUDA gives a kernel one denormal mode for f32 and one for f16 and f64, from what its instructions
 * ask for, and a callee inherits both. With nothing asking, subnormals are flushed.
 */
import type { InstructionForm } from '../instruction/form.js';
import type { Instruction } from '../syntax/ast.js';

export type DenormalMode = 'flush' | 'preserve';

export interface DenormalModes {
  readonly f32: DenormalMode;
  readonly f16AndF64: DenormalMode;
}

export type FloatClass = keyof DenormalModes;
export type Demands = Partial<DenormalModes>;

export const FLOAT_CLASSES: readonly FloatClass[] = ['f32', 'f16AndF64'];

const ARITHMETIC = new Set('add sub mul mad fma div min max set setp sin cos tanh'.split(' '));
/** Approximate and `.ftz`, these become instructions that flush whatever the mode is. */
const SPECIAL_FUNCTIONS = new Set('rcp sqrt rsqrt ex2 lg2'.split(' '));
const FLOAT_TYPE = /^(b?f16(x2)?|f32|f64|e[45]m[23]x2)$/;

function classOf(type: string): FloatClass {
  return type === 'f32' ? 'f32' : 'f16AndF64';
}

/** The modes that ZLUDA takes an instruction to ask for. */
export function demandsOf({ form }: Instruction): Demands {
  const { opcode, flushes, approximation } = form;
  if (opcode === 'cvt') return conversionDemands(form);
  const type = form.types.at(-1) ?? '';
  const asks =
    ARITHMETIC.has(opcode) ||
    (SPECIAL_FUNCTIONS.has(opcode) && !(flushes && approximation === 'approx'));
  // These have no `.ftz` form, and ZLUDA takes no demand from them, a division aside.
  const isSilent = type === 'f64' && !SPECIAL_FUNCTIONS.has(opcode) && opcode !== 'div';
  if (!asks || isSilent || !/^f(16|16x2|32|64)$/.test(type)) return {};
  return { [classOf(type)]: flushes ? 'flush' : 'preserve' };
}

function conversionDemands({ types: named, flushes, rounding }: InstructionForm): Demands {
  const [to, from = to] = named;
  if (!FLOAT_TYPE.test(from) || to === 'tf32' || to === 'ue8m0x2') return {};
  const types = FLOAT_TYPE.test(to) ? [from, to] : [from];
  const f32 = flushes && !rounding ? 'flush' : 'preserve';
  return {
    ...(types.includes('f32') && { f32 }),
    ...(types.some((type) => type !== 'f32') && { f16AndF64: 'preserve' }),
  };
}

export interface ModeChoice {
  readonly modes: DenormalModes;
  /** Instructions that ask for these modes and do nothing else. */
  readonly pins: readonly string[];
  /** Classes for which the remaining code asks for both modes, which makes ZLUDA switch mid-way. */
  readonly mixed: readonly FloatClass[];
}

const PINS: Readonly<Record<FloatClass, string>> = {
  f32: '{ .reg .f32 pin; mov.b32 pin, 0; add.f32 pin, pin, pin; }',
  f16AndF64: '{ .reg .b16 pin; mov.b16 pin, 0; add.f16 pin, pin, pin; }',
};

/** The modes that the callee runs in. A cut must not take the last demand for subnormals with it. */
export function chooseModes(
  removed: readonly Instruction[],
  remaining: readonly Instruction[],
  ignoreDenormal: boolean,
): ModeChoice {
  const [removedDemands, remainingDemands] = [removed.map(demandsOf), remaining.map(demandsOf)];
  const modes: Record<FloatClass, DenormalMode> = { f32: 'flush', f16AndF64: 'flush' };
  const pins: string[] = [];
  const mixed: FloatClass[] = [];
  for (const floats of FLOAT_CLASSES) {
    if (floats === 'f32' && ignoreDenormal) continue;
    const asked = new Set(remainingDemands.flatMap((demands) => demands[floats] ?? []));
    if (asked.size === 0 && removedDemands.some((demands) => demands[floats] === 'preserve')) {
      pins.push(PINS[floats]);
      asked.add('preserve');
    }
    if (asked.size > 1) mixed.push(floats);
    else if (asked.has('preserve')) modes[floats] = 'preserve';
  }
  return { modes, pins, mixed };
}

/**
 * Whether an instruction's result changes if f32 subnormals are flushed. A conversion to or from
 * a narrower float asks for them too, but gives the same result in either mode.
 */
export function needsF32Subnormals(instruction: Instruction): boolean {
  const { opcode, types, rounding } = instruction.form;
  const isBetweenWidths = opcode === 'cvt' && types.some((type) => /^b?f16|^e[45]m/.test(type));
  const isUnaffected = isBetweenWidths && rounding !== 'up' && rounding !== 'down';
  return demandsOf(instruction).f32 === 'preserve' && !isUnaffected;
}
