/** Writes the statements within a block. */
import type { Phase } from '../../../ptx/analysis/phases.js';
import { shapeName } from '../../../ptx/instruction/modifiers.js';
import { formatLines } from '../../kernel.js';
import type { Value } from '../ir/graph.js';
import type { RolledLoop, Statement } from '../passes/roll.js';
import type { Expressions } from './expressions.js';

export class StatementWriter {
  private readonly declared = new Set<Value>();
  private readonly begun = new Set<Phase>();

  constructor(
    private readonly expressions: Expressions,
    private readonly emit: (line: string) => void,
  ) {}

  /** For values that are assigned later, or in an inner scope. */
  declare(values: readonly Value[]): void {
    for (const value of values.filter((each) => !this.declared.has(each))) {
      this.declared.add(value);
      this.emit(`${value.type.name} ${this.expressions.nameOf(value)}{};`);
    }
  }

  write(statement: Statement): void {
    if ('body' in statement) this.loop(statement);
    else this.value(statement);
  }

  private value(value: Value): void {
    const { kind, type, line, phase } = value;
    const { expressions } = this;
    if (phase && !this.begun.has(phase)) {
      this.begun.add(phase);
      this.heading(`Phase ${phase.number}: ${shapeName(phase.shape)}, lines ${formatLines(phase)}`);
    }
    const declaration = this.declared.has(value) ? '' : `const ${type.name} `;
    const target = type.bits > 0 ? `${declaration}${expressions.nameOf(value)} = ` : '';
    const comment = kind === 'input' || kind === 'tap' || line === 0 ? '' : ` // line ${line}`;
    this.emit(`${target}${expressions.definition(value)};${comment}`);
  }

  private loop({ counter, rounds, carried, body, escaping, phases }: RolledLoop): void {
    const { expressions } = this;
    if (phases.length > 0) {
      this.heading(
        `Phases ${Math.min(...phases)}-${Math.max(...phases)}. Names and lines are those of the first round.`,
      );
    }
    for (const { variable, initial } of carried) {
      this.emit(
        `${variable.type.name} ${expressions.nameOf(variable)} = ${expressions.use(initial, variable.type)};`,
      );
    }
    this.declare(escaping);
    const round = expressions.nameOf(counter);
    this.emit('#pragma nounroll');
    this.emit(`for (uint32_t ${round} = 0; ${round} < ${rounds}; ++${round}) {`);
    for (const value of body) this.value(value);
    for (const { variable, next } of carried)
      this.emit(`${expressions.nameOf(variable)} = ${expressions.use(next)};`);
    this.emit('}');
  }

  private heading(text: string): void {
    this.emit('');
    this.emit(`// ${text}`);
  }
}
