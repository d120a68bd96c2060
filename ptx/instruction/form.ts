import { typeBits } from '../syntax/types.js';
import { NO_EFFECTS, type Effects } from './effects.js';
import { readMmaForm, type MmaForm, type MmaRole } from './mma.js';
import { readModifiers, type Modifiers } from './modifiers.js';
import { allows, modifierGroupsOf, opcodeOf, readOperands, type OperandRole } from './notation.js';
import { EFFECTS_ONLY, FAMILIES, unknown, type FormName, type TableEntry } from './table.js';

/** All that a mnemonic means. The parser decodes each once, and its instructions share the result. */
export interface InstructionForm extends Modifiers {
  readonly mnemonic: string;
  readonly opcode: string;
  /**
   * Its entry in table.ts, or undefined if no line there allows it. Such an instruction cannot be
   * run, but can be analysed: it has the effects and operands of its opcode's nearest line.
   */
  readonly name: FormName | undefined;
  readonly operands: readonly OperandRole[];
  readonly effects: Effects;
  /** Set for a matrix product. */
  readonly mma: MmaForm | undefined;
}

interface Line {
  readonly name: FormName | undefined;
  readonly entry: TableEntry;
  readonly syntax: string;
}

function linesOf(entry: TableEntry, name?: string): Line[] {
  return entry.syntax.map((syntax) => ({ name: name as FormName | undefined, entry, syntax }));
}

const LINES = Object.values(FAMILIES)
  .flatMap((family) => Object.entries(family))
  .flatMap(([name, entry]) => linesOf(entry, name))
  .concat(EFFECTS_ONLY.flatMap((entry) => linesOf(entry)));

const LINES_BY_OPCODE = new Map<string, Line[]>();
for (const line of LINES) {
  const opcode = opcodeOf(line.syntax);
  LINES_BY_OPCODE.set(opcode, [...(LINES_BY_OPCODE.get(opcode) ?? []), line]);
}

/** An unknown instruction may well write its first operand. */
const UNKNOWN = unknown('d =');

/** @param operandCount Picks among lines that allow the same mnemonic, as those of `min.f32` do. */
export function decodeForm(mnemonic: string, operandCount?: number): InstructionForm {
  const [opcode, ...spelt] = mnemonic.split('.');
  const lines = LINES_BY_OPCODE.get(opcode) ?? [];
  const allowing = lines.filter(({ syntax }) => allows(syntax, mnemonic));
  const hasCount = ({ entry }: Line): boolean =>
    readOperands(entry.operands, mnemonic, () => '').length === operandCount;
  const exact = allowing.find(hasCount) ?? allowing.at(0);
  const entry = (exact ?? nearestLine(lines, spelt))?.entry ?? UNKNOWN;

  const modifiers = readModifiers(spelt);
  const mma = readMmaForm(mnemonic, opcode, modifiers);
  const typeOf = (name: string, written: string | undefined): string =>
    mma?.types[name as MmaRole] ?? resolveType(modifiers, written);
  return {
    ...modifiers,
    mnemonic,
    opcode,
    name: exact?.name,
    operands: readOperands(entry.operands, mnemonic, typeOf),
    effects: { ...NO_EFFECTS, ...entry.effects(modifiers.spaces.at(0) ?? 'generic', modifiers) },
    mma,
  };
}

/** The line that lists most of these modifiers, and of several such the first. */
function nearestLine(lines: readonly Line[], modifiers: readonly string[]): Line | undefined {
  const scores = lines.map(({ syntax }) => {
    const listed = modifierGroupsOf(syntax).flatMap(({ choices }) => choices);
    return modifiers.filter((modifier) => listed.includes(modifier)).length;
  });
  return lines.at(scores.indexOf(Math.max(...scores)));
}

function resolveType({ types, options }: Modifiers, written: string | undefined): string {
  const [first = '', second = '', third = ''] = types;
  if (written === 'second') return second;
  if (written === 'third') return third;
  if (written !== 'wide') return written ?? first;
  return options.includes('wide') ? `${first[0]}${2 * (typeBits(first) ?? 0)}` : first;
}
