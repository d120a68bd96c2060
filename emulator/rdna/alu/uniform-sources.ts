/** Sources that are the same in every lane: constants and scalar registers. */
import { bf16, f16, f32, f64 } from '../../numerics/formats.js';
import { constantRow } from '../../simd/routine-calls.js';
import type { Instruction } from '../instruction.js';
import type { ConstantOperand, Operand } from '../operands.js';
import type { Place } from '../places.js';
import { Sgpr, sgprOffset } from '../registers.js';
import type { GfxWave } from '../wave.js';
import { B32, type Kind } from './kinds.js';

export type WordReader = (wave: GfxWave) => number;

/** The hardware's 1/(2 pi), which objdump prints with too few digits for f64. */
const INVERSE_TWO_PI = 0.15915494309189532;

/** The low and the high word that a constant stands for in a source of this kind. */
export function constantWords(
  instruction: Instruction,
  { type, value }: ConstantOperand,
  kind: Kind,
): readonly [low: number, high: number] {
  switch (type) {
    case 'integer':
      return [value, value >> 31];
    case 'aperture':
      return [0, value];
    case 'literal':
      if (kind.format?.width === 64) return [0, value | 0];
      return [value | 0, kind.signed ? value >> 31 : 0];
    case 'float':
      return floatWords(instruction, Math.abs(value) < 0.5 ? INVERSE_TWO_PI : value, kind);
  }
}

function floatWords(instruction: Instruction, value: number, kind: Kind): [number, number] {
  if (kind.bits === 64) {
    const bits = f64.encode(value);
    return [Number(BigInt.asIntN(32, bits)), Number(BigInt.asIntN(32, bits >> 32n))];
  }
  // A packed source gets it in the low half only.
  if (kind.format === f16) return [f16.encode(value), 0];
  if (kind.bits === 32 && kind.format !== bf16) return [f32.encode(value) | 0, 0];
  throw instruction.unsupported('an inline float in a 16-bit operand');
}

/** Reads word 0 or 1 of a source, without its `neg` and `abs`. */
export function wordReader(
  instruction: Instruction,
  operand: Operand | undefined,
  kind: Kind = B32,
  word = 0,
): WordReader {
  if (operand && 'value' in operand) {
    const value = constantWords(instruction, operand, kind)[word];
    return () => value;
  }
  const index = wordRegister(instruction, operand, word);
  return ({ sgprs }) => sgprs[index];
}

/** The same as `wordReader`, for a routine call. */
export function wordPlace(instruction: Instruction, operand: Operand, kind: Kind): Place {
  if ('value' in operand) return constantRow(constantWords(instruction, operand, kind)[0]);
  return sgprOffset(instruction.site.waveSize, wordRegister(instruction, operand, 0));
}

/** The scalar register that holds word 0 or 1 of a source that is no constant. */
export function wordRegister(
  instruction: Instruction,
  operand: Operand | undefined,
  word: number,
): number {
  if (operand?.type === 'sgpr') return operand.index + word;
  if (operand?.type === 'scc') return Sgpr.scc + word;
  throw instruction.unsupported(
    operand?.type === 'name' ? `the operand ${operand.text}` : 'a source',
  );
}
