/** A register crosses a call as one 32-bit word, or two if it has 64 bits. */
import type { Register } from '../../ptx/syntax/ast.js';
import { typeBits } from '../../ptx/syntax/types.js';
import type { StructField } from '../native/call-signature.js';

export type RegisterWidth = 1 | 16 | 32 | 64;

/** Undefined for a register that cannot cross: a vector, or one of 8 or 128 bits. */
export function widthOf({ type, vectorSize }: Register): RegisterWidth | undefined {
  const bits = vectorSize === 1 ? typeBits(type) : undefined;
  return bits === 1 || bits === 16 || bits === 32 || bits === 64 ? bits : undefined;
}

export function wordsOf(register: Register): number {
  return widthOf(register) === 64 ? 2 : 1;
}

/** Fields are named for their registers: `%r12` becomes `r12`. */
export function structFields(registers: readonly Register[]): StructField[] {
  const taken = new Set<string>();
  return registers.map((register) => {
    // An inline-asm name could be a C++ keyword.
    const prefix = register.name.startsWith('%') ? '' : 'asm_';
    let name = prefix + register.name.replace(/^%/, '').replace(/\W/g, '_');
    while (taken.has(name)) name += '_';
    taken.add(name);
    return { name, type: fieldType(register) };
  });
}

function fieldType(register: Register): StructField['type'] {
  if (register.type === 'f32') return 'float';
  if (register.type === 'f64') return 'double';
  return wordsOf(register) === 2 ? 'uint64_t' : 'uint32_t';
}
