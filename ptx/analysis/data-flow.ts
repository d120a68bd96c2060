/** Follows data from the loads of a function to its uses, and from its stores back to their makers. */
import { accessesOf, destinationOf } from '../instruction/accesses.js';
import type { FormName } from '../instruction/table.js';
import type { Instruction, Operand, PtxFunction, Register } from '../syntax/ast.js';
import { registersIn } from '../syntax/operands.js';
import { typeBits } from '../syntax/types.js';
import { valueFlowOf, type ValueFlow } from './value-flow.js';

export const FLOAT_TYPES = ['e4m3', 'e5m2', 'f16', 'bf16', 'f32', 'f64'] as const;
export type FloatType = (typeof FLOAT_TYPES)[number];

/** The type of one float in a value of a PTX type: `f16` for `f16x2`. */
export function floatTypeOf(type: string | undefined): FloatType | undefined {
  const single = type === 'tf32' ? 'f32' : type?.replace(/x2$/, '');
  return FLOAT_TYPES.find((each) => each === single);
}

/** These move, pack or mask bits, which says nothing of their type. */
const CARRIERS = new Set<FormName | undefined>([
  ...(['mov', 'selp', 'slct', 'shfl', 'prmt', 'movmatrix', 'integerToInteger'] as const),
  ...(['and', 'or', 'xor', 'lop3', 'shl', 'shr', 'shf', 'bfe', 'bfi'] as const),
  ...(['st', 'stmatrix', 'wmmaStore'] as const),
]);

const UPPER_HALF = [16n, 0xffff0000n, -0x10000n];

/** What becomes an address, or decides how often a loop goes round. */
interface Steering {
  readonly registers: Set<Register>;
  /** Those whose results do. */
  readonly instructions: Set<Instruction>;
}

export class DataFlow {
  private readonly values: ValueFlow;
  private readonly loadsByStore = new Map<Instruction, Set<Instruction>>();
  private readonly storesByLoad = new Map<Instruction, Set<Instruction>>();
  private steering: Steering | undefined;

  constructor(fn: PtxFunction) {
    this.values = valueFlowOf(fn);
  }

  /** Notes that a load read what a store left in shared or local memory. Only a run can tell. */
  link(store: Instruction, load: Instruction): void {
    if (this.loadsByStore.get(store)?.has(load)) return;
    this.steering = undefined;
    this.loadsByStore.set(store, (this.loadsByStore.get(store) ?? new Set()).add(load));
    this.storesByLoad.set(load, (this.storesByLoad.get(load) ?? new Set()).add(store));
  }

  /** The narrowest float type that what `load` reads is first computed with, if any. */
  usedFloatType(load: Instruction, registers = accessesOf(load).writes): FloatType | undefined {
    const types = new Set<FloatType | undefined>();
    let isMovedUp = load.opcode === 'ld' && typeBits(load.form.types[0]) === 16;
    this.followForward(load, registers, (user, position) => {
      const role = user.form.operands.at(position);
      if (role?.role !== 'source' || role.type === 'pred') return false;
      if (!CARRIERS.has(user.form.name)) types.add(floatTypeOf(role.type));
      isMovedUp ||= movesHalfUp(user);
      return CARRIERS.has(user.form.name);
    });
    const narrowest = FLOAT_TYPES.find((type) => types.has(type));
    // Compilers widen a bf16 by moving it to the upper half of a word.
    return narrowest === 'f32' && isMovedUp ? 'bf16' : narrowest;
  }

  /** Whether what `load` reads becomes an address, or decides how often a loop goes round. */
  steersAccesses(load: Instruction, registers = accessesOf(load).writes): boolean {
    const steering = (this.steering ??= this.findSteering());
    // An asynchronous copy is a load that writes no register.
    const laterLoads = [...(this.loadsByStore.get(load) ?? [])];
    return (
      registers.some((register) => steering.registers.has(register)) ||
      laterLoads.some((later) => steering.instructions.has(later))
    );
  }

  /** The float types of the instructions that computed these values, which may be stores. */
  madeFloatTypes(last: readonly Instruction[]): FloatType[] {
    const makers = this.followBack(last, (each) => CARRIERS.has(each.form.name) || isLoad(each));
    const types = [...makers]
      .filter((each) => !CARRIERS.has(each.form.name) && !isLoad(each))
      .map(({ form }) => floatTypeOf(form.operands.find(({ role }) => role !== 'address')?.type));
    return FLOAT_TYPES.filter((type) => types.includes(type));
  }

  /** Every instruction whose result reaches this one as data. */
  upstreamOf(instruction: Instruction): Set<Instruction> {
    return this.followBack([instruction], () => true);
  }

  /** One pass backwards serves all loads. Forwards, each would pass through most of a large kernel. */
  private findSteering(): Steering {
    const { values } = this;
    const registers = new Set<Register>();
    const instructions = new Set<Instruction>();
    const addUses = (user: Instruction, operands: readonly Operand[]): void => {
      const sources = operands.filter((operand) => operand !== destinationOf(user));
      for (const { register } of sources.flatMap((operand) => registersIn(operand))) {
        if (registers.has(register)) continue;
        registers.add(register);
        for (const writer of values.writersOf(register)) instructions.add(writer);
      }
    };
    for (const user of values.instructions) {
      const { operands, form } = user;
      addUses(
        user,
        operands.filter((_, position) => form.operands.at(position)?.role === 'address'),
      );
      if (!jumpsBack(user)) continue;
      for (const condition of accessesOf(user).reads) {
        for (const test of values.writersOf(condition)) instructions.add(test);
      }
    }
    for (const instruction of instructions) {
      addUses(instruction, instruction.operands);
      for (const store of this.storesByLoad.get(instruction) ?? []) instructions.add(store);
    }
    return { registers, instructions };
  }

  /** `visit` gets each use by the operand's position, and says whether to follow the user's result. */
  private followForward(
    start: Instruction,
    registers: readonly Register[],
    visit: (user: Instruction, position: number) => boolean,
  ): void {
    const reached = new Set([start]);
    for (const instruction of reached) {
      for (const load of this.loadsByStore.get(instruction) ?? []) reached.add(load);
      for (const register of instruction === start ? registers : accessesOf(instruction).writes) {
        for (const user of this.values.readersOf(register)) {
          user.operands.forEach((operand, position) => {
            const isUse = registersIn(operand).some((each) => each.register === register);
            if (isUse && operand !== destinationOf(user) && visit(user, position))
              reached.add(user);
          });
        }
      }
    }
  }

  private followBack(
    last: readonly Instruction[],
    goesOn: (instruction: Instruction) => boolean,
  ): Set<Instruction> {
    const reached = new Set(last);
    for (const instruction of reached) {
      if (!goesOn(instruction) && !isStore(instruction)) continue;
      for (const store of this.storesByLoad.get(instruction) ?? []) reached.add(store);
      instruction.operands.forEach((operand, position) => {
        const role = instruction.form.operands.at(position);
        if (role?.role !== 'source' || role.type === 'pred') return;
        for (const { register } of registersIn(operand)) {
          for (const writer of this.values.writersOf(register)) reached.add(writer);
        }
      });
    }
    return reached;
  }
}

function jumpsBack({ index, operands }: Instruction): boolean {
  const target = operands.at(0);
  return target?.kind === 'label' && target.label.index < index;
}

function isLoad({ form: { effects } }: Instruction): boolean {
  return effects.reads.length > 0 && effects.writes.length === 0;
}

function isStore({ form }: Instruction): boolean {
  return form.effects.writes.length > 0;
}

function movesHalfUp({ opcode, operands }: Instruction): boolean {
  const constant = operands.at(2);
  const isShiftOrMask = opcode === 'shl' || opcode === 'and';
  return isShiftOrMask && constant?.kind === 'integer' && UPPER_HALF.includes(constant.value);
}
