import { remembered } from '../../support/lazy.js';
import type { Instruction, Operand, PtxFunction } from '../syntax/ast.js';
import { elementsOf } from '../syntax/operands.js';
import { accessesOf, countWrites, isCopy } from '../instruction/accesses.js';
import { controlFlowOf } from './control-flow.js';
import { mmaOf, type Mma, type MmaRole } from '../instruction/mma.js';

/** An mma with a key for each operand. Equal keys mean equal contents, however `mov` copied them. */
export interface KeyedMma {
  readonly mma: Mma;
  readonly keys: Readonly<Record<MmaRole, string>>;
}

/** Every mma of a function, by statement index, in the order of the text. */
export function keyMmaOperands(fn: PtxFunction): Map<number, KeyedMma> {
  const keyed = new Map<number, KeyedMma>();
  if (!fn.statements.some(mmaOf)) return keyed;

  const flow = controlFlowOf(fn);
  const values = new ValueNumbering(fn);
  for (const statement of fn.statements) {
    if (statement.kind === 'label' && flow.branchesTo(statement.index).length > 0) values.join();
    if (statement.kind !== 'instruction') continue;
    const mma = mmaOf(statement);
    const inputs = mma && { a: values.key(mma.a), b: values.key(mma.b), c: values.key(mma.c) };
    values.step(statement);
    if (mma && inputs)
      keyed.set(statement.index, { mma, keys: { ...inputs, d: values.key(mma.d) } });
  }
  return keyed;
}

const UNSET = 0;

/** Numbers the values of registers in the order of the text, seeing through copies and packing. */
class ValueNumbering {
  private readonly current: Int32Array;
  private readonly writeCounts: Int32Array;
  /** Registers with several definitions that now hold a number. */
  private readonly unstable = new Set<number>();
  private readonly named = new Map<string, number>();
  private lastValue = UNSET;

  constructor(fn: PtxFunction) {
    this.current = new Int32Array(fn.registers.length);
    this.writeCounts = countWrites(fn);
  }

  key(operands: readonly Operand[]): string {
    return operands.map((operand) => this.valueOf(operand)).join();
  }

  /** Where paths meet, only a register with one definition is sure to keep its value. */
  join(): void {
    for (const id of this.unstable) this.current[id] = UNSET;
    this.unstable.clear();
  }

  step(instruction: Instruction): void {
    const [to, from] = instruction.operands;
    const alwaysCopies = isCopy(instruction) && !instruction.guard;
    const targets = alwaysCopies ? elementsOf(to) : [];
    const copied = alwaysCopies ? this.copy(elementsOf(from), targets.length) : [];
    for (const { id } of accessesOf(instruction).writes) this.assign(id, ++this.lastValue);
    targets.forEach((target, index) => {
      if (target.kind === 'register' && !target.element)
        this.assign(target.register.id, copied[index]);
    });
  }

  /** Packing and unpacking undo each other, so each records the other's result. */
  private copy(sources: readonly Operand[], count: number): number[] {
    const values = sources.map((source) => this.valueOf(source));
    if (values.length === count) return values;

    const whole = values.length === 1 ? values[0] : this.valueNamed(`pack ${values.join()}`);
    if (count === 1) {
      values.forEach((part, index) => this.named.set(partName(whole, index, values.length), part));
      return [whole];
    }
    const parts = Array.from({ length: count }, (_, index) =>
      this.valueNamed(partName(whole, index, count)),
    );
    this.named.set(`pack ${parts.join()}`, whole);
    return parts;
  }

  private valueOf(operand: Operand): number {
    if (operand.kind === 'integer') return this.valueNamed(`bits ${operand.value}`);
    if (operand.kind === 'float') return this.valueNamed(`bits ${operand.bits}`);
    if (operand.kind !== 'register') return ++this.lastValue;
    const { id } = operand.register;
    if (this.current[id] === UNSET) this.assign(id, ++this.lastValue);
    if (!operand.element) return this.current[id];
    return this.valueNamed(`${this.current[id]}.${operand.element}`);
  }

  private valueNamed(name: string): number {
    return remembered(this.named, name, () => ++this.lastValue);
  }

  private assign(id: number, value: number): void {
    this.current[id] = value;
    if (this.writeCounts[id] > 1) this.unstable.add(id);
  }
}

function partName(whole: number, index: number, count: number): string {
  return `part ${index} of ${count} of ${whole}`;
}
