import type { Instruction, Operand } from '../../../corpus/syntax/ast.js';
import { isType } from '../../../corpus/syntax/types.js';

/** The operands of an instruction that its definition accepted, and the type that it took each as. */
interface Precedent {
  readonly operands: readonly Operand[];
  readonly types: readonly string[];
}

const MAX_PRECEDENTS = 8;

const VECTOR_SIZES = new Map([
  ['v2', 2],
  ['v4', 4],
  ['v8', 8],
]);

/**
 * What an entry's instructions with one mnemonic have in common. An unrolled kernel has thousands of
 * instructions and a hundred forms, and is decoded before V8 has optimised anything.
 */
export class Form {
  readonly types: readonly string[];
  /** The N of `.vN`, or 1. */
  readonly vectorSize: number;
  /** What `Decoder.perForm` has worked out, by the function that did. */
  readonly known = new Map<unknown, unknown>();
  private readonly precedents: Precedent[] = [];

  constructor({ modifiers }: Instruction) {
    this.types = modifiers.filter(isType);
    this.vectorSize = modifiers.map((each) => VECTOR_SIZES.get(each)).find(Boolean) ?? 1;
  }

  addPrecedent(operands: readonly Operand[], types: readonly string[]): void {
    if (this.precedents.length < MAX_PRECEDENTS) this.precedents.push({ operands, types });
  }

  precedentFor(operands: readonly Operand[]): Precedent | undefined {
    return this.precedents.find((precedent) => areAlike(operands, precedent.operands));
  }
}

/** Whether a definition that accepted `earlier` as a single value has to accept `operand` too. */
function isLike(operand: Operand, earlier: Operand): boolean {
  if (operand.kind !== 'register' || earlier.kind !== 'register')
    return operand.kind === earlier.kind;
  const { register } = operand;
  const isPlain = register.vectorSize === 1 && !operand.negated && !operand.element;
  return isPlain && register.type === earlier.register.type;
}

function areAlike(operands: readonly Operand[], earlier: readonly Operand[]): boolean {
  if (operands.length !== earlier.length) return false;
  for (let index = 0; index < operands.length; index++) {
    if (!isLike(operands[index], earlier[index])) return false;
  }
  return true;
}
