import { accessesOf, countWrites, isCopy } from '../../ptx/instruction/accesses.js';
import { controlFlowOf } from '../../ptx/analysis/control-flow.js';
import { effectsOf } from '../../ptx/instruction/effects.js';
import { referencesOf } from '../../ptx/analysis/references.js';
import type {
  Instruction,
  Label,
  LineRange,
  Operand,
  PtxFunction,
  Register,
  Statement,
  Variable,
} from '../../ptx/syntax/ast.js';
import { forEachOperand } from '../../ptx/syntax/operands.js';
import { sha256 } from '../../support/cache.js';
import type { PtxKernel } from '../kernel.js';

const MOVES_BITS = new Set(['mov', 'ld', 'st', 'selp']);

/** What a name stands for. A launch constant is a string, which is the same in every compile. */
export type Referent = Register | Label | string;

/** A statement that matters to the computation. Its shape is its text without any names. */
export interface OutlineStep {
  readonly statement: Statement;
  readonly shape: string;
  /** What the names that its shape leaves out stand for. */
  readonly referents: readonly Referent[];
  /** The same, as the text spells them. */
  readonly names: readonly string[];
}

/**
 * An entry as the steps that survive another compile. Left out are debug lines, braces, plain
 * copies, and arithmetic on launch constants, which a compiler places and repeats as it likes.
 */
export class Outline {
  readonly steps: OutlineStep[] = [];
  private readonly standsFor = new Map<Register, Referent>();
  private readonly symbols = new Map<Variable | PtxFunction, string>();
  private readonly writeCounts: Int32Array;

  constructor(readonly kernel: PtxKernel) {
    const { entry } = kernel;
    this.writeCounts = countWrites(entry);
    this.nameVariables(entry);
    for (const statement of entry.statements) this.add(statement);
  }

  resolve(register: Register): Referent {
    return this.standsFor.get(register) ?? register;
  }

  within({ firstLine, lastLine }: LineRange): OutlineStep[] {
    return this.steps.filter(
      ({ statement }) => statement.firstLine >= firstLine && statement.lastLine <= lastLine,
    );
  }

  /** Names such as `__local_depot3` move with the entry, so a variable goes by size and order. */
  private nameVariables(entry: PtxFunction): void {
    entry.parameters.forEach((parameter, index) =>
      this.symbols.set(parameter, `parameter ${index}`),
    );
    const counts = new Map<string, number>();
    for (const variable of referencesOf(entry).variables) {
      if (variable.space === 'param') continue;
      const kind = `${variable.space} ${variable.size}`;
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      this.symbols.set(variable, `${kind} ${counts.get(kind)}`);
    }
  }

  private add(statement: Statement): void {
    if (statement.kind === 'instruction') {
      const step = this.stepOf(statement);
      if (!this.absorb(statement, step)) this.steps.push(step);
    } else if (statement.kind === 'label') {
      const isTarget = controlFlowOf(this.kernel.entry).branchesTo(statement.index).length > 0;
      if (isTarget) this.steps.push(labelStep(statement, 'label', [statement.label]));
    } else if (statement.kind === 'directive' && statement.label) {
      const labels = statement.operands.flatMap((listed) =>
        listed.kind === 'label' ? listed.label : [],
      );
      const shape = `${statement.name} ${labels.length}`;
      this.steps.push(labelStep(statement, shape, [statement.label, ...labels]));
    }
  }

  private stepOf(instruction: Instruction): OutlineStep {
    const { guard, operands } = instruction;
    const mnemonic = untyped(instruction);
    const parts = [guard ? `@${mnemonic}` : mnemonic];
    const referents: Referent[] = [];
    const names: string[] = [];
    const refer = ({ name }: { name: string }, referent: Referent): void => {
      names.push(name);
      referents.push(referent);
    };
    for (const operand of guard ? [...operands, guard] : operands) {
      forEachOperand(operand, (inner) => {
        parts.push(shapeOf(inner));
        if (inner.kind === 'register') refer(inner.register, this.resolve(inner.register));
        if (inner.kind === 'label') refer(inner.label, inner.label);
        if (inner.kind !== 'symbol') return;
        refer(inner.symbol, this.symbols.get(inner.symbol) ?? inner.symbol.name);
      });
    }
    return { statement: instruction, shape: parts.join(' '), referents, names };
  }

  /** Records what a copy or a launch constant stands for, and says whether this was one. */
  private absorb(instruction: Instruction, { shape, referents }: OutlineStep): boolean {
    const { guard, operands } = instruction;
    const { writes } = accessesOf(instruction);
    const isSetOnce = ({ id }: Register): boolean => this.writeCounts[id] === 1;
    if (guard || writes.length === 0 || !writes.every(isSetOnce)) return false;

    const source = operands.at(1);
    const isWhole = isCopy(instruction) && operands[0].kind === 'register';
    if (isWhole && source?.kind === 'register' && !source.element && isSetOnce(source.register)) {
      this.standsFor.set(writes[0], this.resolve(source.register));
      return true;
    }

    const inputs = referents.slice(writes.length);
    if (!isRepeatable(instruction) || inputs.some((input) => typeof input !== 'string'))
      return false;
    const digest = sha256([shape, ...inputs].join());
    writes.forEach((register, index) => this.standsFor.set(register, `${digest} ${index}`));
    return true;
  }
}

/** Compilers differ in whether bits that are only moved are `u32`, `f32` or `b32`. */
function untyped({ opcode, mnemonic }: Instruction): string {
  return MOVES_BITS.has(opcode) ? mnemonic.replace(/\.[uf](8|16|32|64)$/, '.b$1') : mnemonic;
}

function labelStep(statement: Statement, shape: string, labels: readonly Label[]): OutlineStep {
  return { statement, shape, referents: labels, names: labels.map(({ name }) => name) };
}

function isRepeatable(instruction: Instruction): boolean {
  const { pure, reads } = effectsOf(instruction);
  if (pure) return true;
  const readsSlot = accessesOf(instruction).slotsRead.length > 0;
  return instruction.opcode === 'ld' && reads[0] === 'param' && !readsSlot;
}

function shapeOf(operand: Operand): string {
  switch (operand.kind) {
    case 'register':
      return `${operand.negated ? '!' : ''}%${operand.element ?? ''}`;
    case 'special':
      return `${operand.name}.${operand.element ?? ''}`;
    case 'integer':
      return `${operand.value}`;
    case 'float':
      return operand.width === 32 ? `${operand.bits}` : `f64:${operand.bits}`;
    case 'symbol':
    case 'sum':
    case 'address':
      return `${operand.kind}+${operand.offset}`;
    case 'vector':
    case 'list':
      return `${operand.kind}:${operand.elements.length}`;
    default:
      return operand.kind;
  }
}
