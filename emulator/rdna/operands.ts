/** Operands as llvm-objdump prints them. */
import { PRIVATE_APERTURE_HIGH, SHARED_APERTURE_HIGH } from '../machine/device.js';
import { Sgpr } from './registers.js';

interface Signs {
  readonly negated?: boolean;
  readonly absolute?: boolean;
}

export interface RegisterOperand extends Signs {
  readonly type: 'vgpr' | 'sgpr';
  readonly index: number;
  readonly count: number;
  /** `v1.l` or `v1.h`. */
  readonly half?: 'low' | 'high';
}

/** Which bits a constant stands for depends on the operand's type: see `constantWords`. */
export interface ConstantOperand extends Signs {
  readonly type: 'integer' | 'float' | 'literal' | 'aperture';
  readonly value: number;
}

interface OtherOperand extends Signs {
  /** A `name` is `off`, a list of registers, or something that only its instruction understands. */
  readonly type: 'scc' | 'name';
  readonly text: string;
}

export type Operand = RegisterOperand | ConstantOperand | OtherOperand;

export function sgpr(index: number, count = 1): RegisterOperand {
  return { type: 'sgpr', index, count };
}

export function vgpr(index: number): RegisterOperand {
  return { type: 'vgpr', index, count: 1 };
}

export const SCC = sgpr(Sgpr.scc);
export const M0 = sgpr(Sgpr.m0);

const NAMED = new Map<string, Operand>([
  ['vcc', sgpr(Sgpr.vcc, 2)],
  ['vcc_lo', sgpr(Sgpr.vcc)],
  ['vcc_hi', sgpr(Sgpr.vcc + 1)],
  ['exec', sgpr(Sgpr.exec, 2)],
  ['exec_lo', sgpr(Sgpr.exec)],
  ['exec_hi', sgpr(Sgpr.exec + 1)],
  ['m0', M0],
  ['null', sgpr(Sgpr.zeros, 2)],
  ['src_scc', { type: 'scc', text: 'src_scc' }],
  ['src_shared_base', { type: 'aperture', value: SHARED_APERTURE_HIGH }],
  ['src_private_base', { type: 'aperture', value: PRIVATE_APERTURE_HIGH }],
]);

const HALVES: Readonly<Record<string, RegisterOperand['half']>> = { '.l': 'low', '.h': 'high' };
const REGISTER = /^(v|s|ttmp)(?:(\d+)(\.[lh])?|\[(\d+):(\d+)\])$/;
const NEGATED = /^(?:neg\((.*)\)|-(\D.*))$/;
const ABSOLUTE = /^\|(.*)\|$/;
const LITERAL = /^(?:lit\()?(-?)(0x[0-9a-f]+)\)?$/;

export function parseOperand(text: string): Operand {
  const register = REGISTER.exec(text);
  if (register) {
    const [, file, single, half, first = single, last = single] = register;
    return {
      type: file === 'v' ? 'vgpr' : 'sgpr',
      index: Number(first) + (file === 'ttmp' ? Sgpr.ttmp : 0),
      count: Number(last) - Number(first) + 1,
      half: HALVES[half],
    };
  }
  const literal = LITERAL.exec(text);
  if (literal) return { type: 'literal', value: Number(literal[2]) * (literal[1] ? -1 : 1) };
  if (/^-?\d+$/.test(text)) return { type: 'integer', value: Number(text) };
  if (/^-?\d+\.\d+$/.test(text)) return { type: 'float', value: Number(text) };

  const negated = NEGATED.exec(text);
  if (negated) return { ...parseOperand(negated[1] ?? negated[2]), negated: true };
  const absolute = ABSOLUTE.exec(text);
  if (absolute) return { ...parseOperand(absolute[1]), absolute: true };
  return NAMED.get(text) ?? { type: 'name', text };
}

export function isRegister(operand: Operand): operand is RegisterOperand {
  return operand.type === 'vgpr' || operand.type === 'sgpr';
}

export function isOff(operand: Operand): boolean {
  return operand.type === 'name' && operand.text === 'off';
}

/** The registers of an operand, which for an image address can be a list such as `[v4, v8]`. */
export function registersOf(operand: Operand): RegisterOperand[] {
  if (isRegister(operand)) return [operand];
  if (operand.type === 'scc') return [SCC];
  if (operand.type !== 'name' || !operand.text.startsWith('[')) return [];
  return operand.text.slice(1, -1).split(', ').map(parseOperand).filter(isRegister);
}
