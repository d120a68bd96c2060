/** Says in a line how PTX computes a register. It is a reader's aid: widths and signs are left out. */
import { traceParameters, type ParameterLoads } from '../../ptx/analysis/parameter-fields.js';
import { valueFlowOf, type ValueFlow } from '../../ptx/analysis/value-flow.js';
import { accessesOf, isCopy } from '../../ptx/instruction/accesses.js';
import type { Instruction, Operand, Register } from '../../ptx/syntax/ast.js';
import { textOf } from '../../ptx/syntax/location.js';
import { elementsOf } from '../../ptx/syntax/operands.js';
import type { PtxKernel } from '../kernel.js';

const MAX_LENGTH = 72;
/** Of the instructions behind a register, this many levels are spelt out at most. */
const MAX_DEPTH = 8;

// prettier-ignore
const OPERATORS: Readonly<Partial<Record<string, string>>> = {
  add: '+', sub: '-', mul: '*', div: '/', rem: '%', shl: '<<', shr: '>>', and: '&', or: '|', xor: '^',
};

/** Operators that read correctly without brackets as terms of a sum. */
const IN_SUMS = new Set(['+', '*', '/', '%']);

interface Formula {
  readonly text: string;
  /** The outermost, if it has any. */
  readonly operator?: string;
}

function joined(left: Formula, operator: string, right: Formula): Formula {
  const term = ({ text, operator: inner }: Formula): string =>
    inner === undefined || (operator === '+' && IN_SUMS.has(inner)) ? text : `(${text})`;
  return { text: `${term(left)} ${operator} ${term(right)}`, operator };
}

/** Whether its result is its source, but for the width or the address space. */
function passesValueOn(instruction: Instruction): boolean {
  const { opcode, operands, form } = instruction;
  if (operands.some(({ kind }) => kind === 'vector')) return false;
  const isBetweenIntegers = opcode === 'cvt' && form.types.every((type) => /^[su]\d/.test(type));
  return isCopy(instruction) || opcode === 'mov' || opcode === 'cvta' || isBetweenIntegers;
}

export class Formulas {
  private readonly flow: ValueFlow;
  private readonly parameterLoads: ParameterLoads;

  constructor(private readonly kernel: PtxKernel) {
    this.flow = valueFlowOf(kernel.entry);
    this.parameterLoads = traceParameters(kernel.entry).loads;
  }

  /** What `writer` gives the register, followed back as far as fits a line. */
  of(register: Register, writer: Instruction): string {
    let best = this.result(register, writer, 0).text;
    for (let depth = 1; depth <= MAX_DEPTH; depth++) {
      const { text } = this.result(register, writer, depth);
      if (text.length > MAX_LENGTH) break;
      best = text;
    }
    return best;
  }

  private result(register: Register, writer: Instruction, depth: number): Formula {
    const { opcode, operands, mnemonic, form } = writer;
    const place = elementsOf(operands[0]).findIndex(
      (element) => element.kind === 'register' && element.register === register,
    );
    const field = this.parameterLoads.get(writer)?.at(place);
    if (field) return { text: `param[${field.offset}]` };
    if (form.mma || opcode === 'call') return { text: `a result of ${opcode}` };

    const sources = operands.slice(1).map((operand) => this.operand(operand, depth));
    const [a, b, c] = sources;
    const operator = OPERATORS[opcode];
    const isPlain = !form.options.includes('hi') && !form.saturation;
    if (passesValueOn(writer)) return a;
    if (isPlain && operator) return joined(a, operator, b);
    if (isPlain && opcode === 'mad' && !form.rounding) return joined(joined(a, '*', b), '+', c);
    const part = accessesOf(writer).writes.length > 1 && place >= 0 ? `[${place}]` : '';
    return { text: `${mnemonic}(${sources.map(({ text }) => text).join(', ')})${part}` };
  }

  private operand(operand: Operand, depth: number): Formula {
    if (operand.kind === 'float')
      return { text: Object.is(operand.value, -0) ? '-0' : `${operand.value}` };
    if (operand.kind === 'address' && operand.base) {
      const base = this.operand(operand.base, depth);
      return operand.offset === 0n ? base : joined(base, '+', { text: `${operand.offset}` });
    }
    if (operand.kind !== 'register') {
      return { text: textOf(this.kernel.module, operand).replace(/\s+/g, ' ') };
    }
    const { register, negated, element } = operand;
    const [writer, ...others] = this.flow.writersOf(register);
    const isKnown = writer !== undefined && others.length === 0 && !writer.guard;
    if (depth > 0 && isKnown && !negated && !element)
      return this.result(register, writer, depth - 1);
    return { text: `${negated ? '!' : ''}${register.name}${element ? `.${element}` : ''}` };
  }
}
