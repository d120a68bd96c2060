import type { Operand, RegisterOperand } from '../../../ptx/syntax/ast.js';
import type { Decoder } from './decoder.js';
import { bitsOf, LANES, rowCount, type Slot } from './slots.js';

const ELEMENT_NAMES = ['xr', 'yg', 'zb', 'wa'];

function holds(registerType: string, type: string): boolean {
  return (registerType === 'pred') === (type === 'pred') && bitsOf(registerType) >= bitsOf(type);
}

/** The slot of a scalar register or a vector's element. Refuses one that cannot hold a `type`. */
export function registerSlot(op: Decoder, operand: RegisterOperand, type: string): Slot {
  const { register, negated, element } = operand;
  const isVector = register.vectorSize > 1;
  const index = element ? ELEMENT_NAMES.findIndex((names) => names.includes(element)) : 0;
  if (negated || index < 0 || index >= register.vectorSize || isVector !== Boolean(element)) {
    throw op.unmodelledOperand(operand);
  }
  if (register.type !== type && !holds(register.type, type)) {
    throw op.malformed(`needs a .${type} where ${register.name} is a .${register.type}`);
  }
  const slot = op.code.registers.slots[register.id];
  return index === 0 ? slot : slot + index * rowCount(register.type) * LANES;
}

/** The members of `{a, b}` or of a vector register. A scalar is its own only member. */
export function membersOf(operand: Operand): readonly Operand[] {
  if (operand.kind === 'vector') return operand.elements;
  if (operand.kind !== 'register' || operand.element || operand.register.vectorSize === 1) {
    return [operand];
  }
  const names = ELEMENT_NAMES.slice(0, operand.register.vectorSize);
  return names.map(([element]) => ({ ...operand, element }));
}
