/**
 * An unrolled kernel has thousands of instructions, but few forms: instructions that are the same once
 * their vector registers are numbered in order of appearance. Those of a form share one decoding.
 */
import { withoutVectorRegisters } from './encoding.js';

/** One entry for each instruction. */
export interface Forms {
  /** The index of the first instruction of its form. */
  readonly firsts: Uint32Array;
  /**
   * The numbers of its vector registers in order, a byte each; spare bytes repeat the first. 0 if
   * it shares a decoding only with exact copies of itself.
   */
  readonly registers: Uint32Array;
}

/** Turns each register of `from` into that of `to`. Both are entries of `Forms.registers`. */
export interface Renaming {
  readonly from: number;
  readonly to: number;
}

/**
 * Only instructions that never report their location as they run can share a decoding. Any other is
 * a form of its own.
 */
const PLACELESS =
  /^(?:v_(?!wmma|\w+_dpp )|s_(?:delay|wait|clause|nop|mov|add|mul|and|or|xor|cmp|csel))/;
/** Ranges of registers can overlap without being equal, and a dual instruction names too many. */
const RENAMABLE = /^v_(?!dual_)(?!.*v\[)/;
const VECTOR_REGISTER = /\bv\d+/g;
const MOST_REGISTERS = 4;

export function renamed({ from, to }: Renaming, register: number): number {
  for (let shift = 0; shift < 32; shift += 8) {
    if (((from >>> shift) & 0xff) === register) return (to >>> shift) & 0xff;
  }
  return register;
}

/** The key has the encoding too, since the text hides some bits. */
function formOf(text: string, words: readonly number[]): { key: string; registers: number } {
  const names = [...new Set(RENAMABLE.test(text) ? text.match(VECTOR_REGISTER) : [])];
  if (names.length === 0 || names.length > MOST_REGISTERS) {
    return { key: `${text} ${words.join()}`, registers: 0 };
  }
  let registers = 0;
  for (let position = 0; position < MOST_REGISTERS; position++) {
    registers |= Number((names[position] ?? names[0]).slice(1)) << (8 * position);
  }
  const numbered = text.replace(VECTOR_REGISTER, (name) => `#${names.indexOf(name)}`);
  return { key: `${numbered} ${withoutVectorRegisters(words).join()}`, registers };
}

export function findForms(texts: readonly string[], encodings: readonly number[][]): Forms {
  const firsts = Uint32Array.from(texts.keys());
  const registers = new Uint32Array(texts.length);
  const known = new Map<string, number>();
  texts.forEach((text, index) => {
    if (!PLACELESS.test(text)) return;
    const form = formOf(text, encodings[index]);
    firsts[index] = known.get(form.key) ?? index;
    registers[index] = form.registers;
    known.set(form.key, firsts[index]);
  });
  return { firsts, registers };
}
