import type { Instruction, PtxFunction } from '../../../corpus/syntax/ast.js';
import { locationOf } from '../../../corpus/syntax/location.js';
import type { SourceLocation } from '../../../support/errors.js';
import { Decoder } from '../decode/decoder.js';
import { constantSlot, type Slot } from '../decode/slots.js';
import type { Operation } from '../decode/syntax.js';
import { decodeOperation } from '../instructions/table.js';
import { orderInstructions } from '../layout/instruction-order.js';
import { layOutRegisters, type RegisterLayout } from '../layout/registers.js';
import { layOutStack, type StackLayout } from '../layout/stack.js';
import type { EntryCode } from './entry-code.js';

export interface Step {
  /** The lanes that execute are those of this predicate XOR `guardFlip`. */
  readonly guard: Slot;
  readonly guardFlip: number;
  /** Where lanes go unless the operation sends them elsewhere. */
  readonly next: number;
  operation: Operation;
}

const NEVER = constantSlot(0n);

/** A function's instructions, numbered by their pc. Each is decoded when a lane first runs it. */
export class FunctionCode {
  readonly registers: RegisterLayout;
  readonly stack: StackLayout;
  /** One for each instruction, and a last one that returns. */
  readonly steps: readonly Step[];
  private readonly instructions: readonly Instruction[];
  private readonly pcs: Int32Array;

  constructor(
    readonly entry: EntryCode,
    readonly definition: PtxFunction,
  ) {
    const { statements } = definition;
    this.registers = layOutRegisters(definition);
    this.stack = layOutStack(definition);
    this.instructions = orderInstructions(definition);

    const end = this.instructions.length;
    this.pcs = new Int32Array(statements.length + 1).fill(end);
    this.instructions.forEach(({ index }, pc) => (this.pcs[index] = pc));
    for (let index = statements.length - 1; index >= 0; index--) {
      if (statements[index].kind !== 'instruction') this.pcs[index] = this.pcs[index + 1];
    }
    this.steps = [
      ...this.instructions.map((instruction) => this.undecodedStep(instruction)),
      { guard: NEVER, guardFlip: -1, next: end, operation: (warp, lanes) => warp.leave(lanes) },
    ];
  }

  /** The pc of the first instruction at or after a statement. */
  pcOf(statementIndex: number): number {
    return this.pcs[statementIndex];
  }

  locationOf(pc: number): SourceLocation {
    return locationOf(this.entry.module, this.instructions.at(pc) ?? this.definition);
  }

  /** Throws if the instruction is not modelled. */
  decode(instruction: Instruction): Operation {
    return decodeOperation(new Decoder(this, instruction));
  }

  private undecodedStep({ guard, index }: Instruction): Step {
    return {
      guard: guard ? this.registers.slots[guard.register.id] : NEVER,
      guardFlip: !guard || guard.negated ? -1 : 0,
      next: this.pcOf(index + 1),
      operation: this.decodeAndRun,
    };
  }

  private readonly decodeAndRun: Operation = (warp, lanes) => {
    const step = this.steps[warp.pc];
    step.operation = this.decode(this.instructions[warp.pc]);
    step.operation(warp, lanes);
  };
}
