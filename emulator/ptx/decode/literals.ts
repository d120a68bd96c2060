import type { FloatOperand, IntegerOperand } from '../../../ptx/syntax/ast.js';
import { bf16, f16, f32, f64 } from '../../numerics/formats.js';

/** The bits of a literal where a value of `type` is expected. */
export function literalBits(literal: IntegerOperand | FloatOperand, type: string): bigint {
  if (literal.kind === 'float' && type === `f${literal.width}`) return literal.bits;
  const value = Number(literal.value);
  if (type === 'f64') return f64.encode(value);
  if (type === 'f32') return BigInt(f32.encode(value));
  if (literal.kind === 'integer') return literal.value;
  if (type === 'f16') return BigInt(f16.encode(value));
  if (type === 'bf16') return BigInt(bf16.encode(value));
  return literal.width === 64 && type === 'b32' ? BigInt(f32.encode(value)) : literal.bits;
}
