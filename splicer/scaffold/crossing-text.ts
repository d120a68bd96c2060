/** The comment that says what each field of a callee's `in` and `out` is. */
import { valueFlowOf } from '../../ptx/analysis/value-flow.js';
import type { Instruction, Register } from '../../ptx/syntax/ast.js';
import type { Cut } from '../cut/cut.js';
import { contains } from '../cut/region.js';
import type { CallParameter } from '../native/call-signature.js';
import { Formulas } from './formulas.js';

export const CROSSING_HEADING =
  '// What crosses in `in` and `out`, by PTX line. param[n] is the parameter at byte offset n.';

/** A register with more writers has only their lines listed. */
const MAX_FORMULAS = 2;
const MAX_LINES = 6;

function linesOf(writers: readonly Instruction[]): string {
  const lines = [...new Set(writers.map(({ firstLine }) => firstLine))];
  const more = lines.length > MAX_LINES ? ` and ${lines.length - MAX_LINES} more` : '';
  return `${lines.length > 1 ? 'lines' : 'line'} ${lines.slice(0, MAX_LINES).join(', ')}${more}`;
}

function fieldsOf(
  { name, shape }: CallParameter,
  registers: readonly Register[],
): { name: string; register: Register }[] {
  if (shape.kind !== 'struct') return [];
  return shape.fields.map((field, at) => ({
    name: `${name}.${field.name}`,
    register: registers[at],
  }));
}

export function crossingText({ region, binding }: Cut): string {
  const flow = valueFlowOf(region.kernel.entry);
  const formulas = new Formulas(region.kernel);
  const writersOf = (register: Register, inside: boolean): Instruction[] =>
    flow.writersOf(register).filter(({ index }) => contains(region, index) === inside);
  const describe = (register: Register, writers: readonly Instruction[]): string => {
    if (writers.length > MAX_FORMULAS) return linesOf(writers);
    const each = writers.map((writer) => {
      const guard =
        writer.guard && ` if ${writer.guard.negated ? '!' : ''}${writer.guard.register.name}`;
      return `${linesOf([writer])}: ${formulas.of(register, writer)}${guard ?? ''}`;
    });
    return each.join('; ');
  };

  const inputs = binding.arguments
    .flatMap(({ source, ...parameter }) =>
      source.kind === 'registers' ? fieldsOf(parameter, source.registers) : [],
    )
    .map(({ name, register }) => {
      const inside = writersOf(register, true);
      const changes = inside.length > 0 ? `the range changes it on ${linesOf(inside)}` : '';
      const parts = [describe(register, writersOf(register, false)), changes];
      return { name, text: parts.filter((part) => part !== '').join('; ') };
    });
  const outputs = binding.results
    .flatMap((result) => fieldsOf(result, result.registers))
    .map(({ name, register }) => ({ name, text: describe(register, writersOf(register, true)) }));

  const rows = [...inputs, ...outputs];
  const width = rows.reduce((widest, { name }) => Math.max(widest, name.length), 0);
  const lines = rows.map(({ name, text }) => `//   ${name.padEnd(width)}  ${text}`);
  return [CROSSING_HEADING, ...(lines.length > 0 ? lines : ['//   nothing'])].join('\n');
}
