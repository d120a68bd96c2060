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

/** By opcode, the types for which an instruction asks. The special functions ask for any type. */
const ASKING_TYPES: Readonly<Partial<Record<string, readonly string[]>>> = {
  ...Object.fromEntries(
    'add sub mul min max sin cos tanh'.split(' ').map((name) => [name, ['f32', 'f16', 'f16x2']]),
  ),
  fma: ['f32', 'f16', 'f16x2', 'bf16x2'],
  mad: ['f32'],
  div: ['f32', 'f64'],
  set: ['f32'],
  setp: ['f32'],
};
/** Approximate and `.ftz`, these become instructions that flush whatever the mode is. */
const SPECIAL_FUNCTIONS = new Set('rcp sqrt rsqrt ex2 lg2'.split(' '));
const FLOAT_TYPE = /^(b?f16(x2)?|f32|f64|e[45]m[23]x2)$/;

function classOf(type: string): FloatClass {
  return type === 'f32' ? 'f32' : 'f16AndF64';
}

/** The modes that ZLUDA takes an instruction to ask for. */
export function demandsOf({ form }: Pick<Instruction, 'form'>): Demands {
  const { name, opcode, flushes, approximation } = form;
  if (opcode === 'cvt') return conversionDemands(form);
  // A port of these needs the modes of their plain kin.
  if (name === 'onSinglePairs') return { f32: flushes ? 'flush' : 'preserve' };
  if (name === 'addMixed' || name === 'fmaMixed') return { f32: 'preserve', f16AndF64: 'preserve' };
  const type = form.types.at(-1) ?? '';
  const asks = SPECIAL_FUNCTIONS.has(opcode)
    ? !(flushes && approximation === 'approx')
    : ASKING_TYPES[opcode]?.includes(type);
  return asks ? { [classOf(type)]: flushes ? 'flush' : 'preserve' } : {};
}

/** Stock ZLUDA takes no demand from `fma` on a pair. */
export function asksOnlyUnderD4r({ form: { name, types } }: Instruction): boolean {
  return name === 'fma' && types[0].endsWith('x2');
}

export function keepsHalvesUnderStock(instructions: readonly Instruction[]): boolean {
  return instructions.some(
    (each) => demandsOf(each).f16AndF64 === 'preserve' && !asksOnlyUnderD4r(each),
  );
}

/** These keep subnormals up to their last step, and `IGNORE_DENORMAL` does not drop their demands. */
export function isRoundedDivision({ name }: InstructionForm): boolean {
  return name === 'divideFloat' || name === 'rcp';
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

export interface KernelModes {
  /** Where a class is mixed, this is only a default. */
  readonly modes: DenormalModes;
  /** Classes for which the code asks for both modes, which makes ZLUDA switch mid-way. */
  readonly mixed: readonly FloatClass[];
}

export interface ModeChoice extends KernelModes {
  /** Instructions that ask for these modes and do nothing else. */
  readonly pins: readonly string[];
}

/** Statements that ask for a mode and do nothing else. */
export function pinOf(floats: FloatClass, mode: DenormalMode, ignoreDenormal = false): string {
  const bits = floats === 'f32' ? 32 : 16;
  const opcode = floats === 'f32' && ignoreDenormal ? 'div.rn' : 'add';
  const mnemonic = `${opcode}${mode === 'flush' ? '.ftz' : ''}.f${bits}`;
  const type = floats === 'f32' ? 'f32' : 'b16';
  return `{ .reg .${type} pin; mov.b${bits} pin, 0; ${mnemonic} pin, pin, pin; }`;
}

function askedModes(
  instructions: readonly Instruction[],
  floats: FloatClass,
  ignoreDenormal: boolean,
): Set<DenormalMode> {
  const asked = new Set<DenormalMode>();
  for (const form of new Set(instructions.map((instruction) => instruction.form))) {
    const demand = demandsOf({ form })[floats];
    if (!demand) continue;
    if (isRoundedDivision(form)) asked.add('preserve').add(demand);
    else if (floats !== 'f32' || !ignoreDenormal) asked.add(demand);
  }
  return asked;
}

/** The modes of a kernel that has these instructions, those of its callees included. */
export function kernelModes(
  instructions: readonly Instruction[],
  ignoreDenormal: boolean,
): KernelModes {
  return chooseModes([], instructions, ignoreDenormal);
}

/** The modes that the callee runs in. A cut must not take the last demand for subnormals with it. */
export function chooseModes(
  removed: readonly Instruction[],
  remaining: readonly Instruction[],
  ignoreDenormal: boolean,
): ModeChoice {
  const modes: Record<FloatClass, DenormalMode> = { f32: 'flush', f16AndF64: 'flush' };
  const pins: string[] = [];
  const mixed: FloatClass[] = [];
  for (const floats of FLOAT_CLASSES) {
    const asked = askedModes(remaining, floats, ignoreDenormal);
    if (asked.size === 0 && askedModes(removed, floats, ignoreDenormal).has('preserve')) {
      pins.push(pinOf(floats, 'preserve', ignoreDenormal));
      asked.add('preserve');
    }
    if (asked.size > 1) mixed.push(floats);
    // Where f16 is asked for in both modes, a port keeps subnormals and flushes by hand.
    const isKept = asked.has('preserve') && (asked.size === 1 || floats === 'f16AndF64');
    if (isKept) modes[floats] = 'preserve';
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

/** A kernel of its own has one known mode, and can flush by hand where the original does. */
export function overrideModes(
  instructions: readonly Instruction[],
  ignoreDenormal: boolean,
): DenormalModes {
  const { modes, mixed } = kernelModes(instructions, ignoreDenormal);
  const keepsSubnormals = mixed.includes('f32') && instructions.some(needsF32Subnormals);
  return keepsSubnormals ? { ...modes, f32: 'preserve' } : modes;
}
