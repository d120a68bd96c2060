import type { Instruction, PtxFunction } from '../../../corpus/syntax/ast.js';
import { locationOf } from '../../../corpus/syntax/location.js';
import { SpliceError, type SourceLocation } from '../../../support/errors.js';
import type { KernelCall } from '../../numerics/kernel-calls.js';
import { Decoder } from '../decode/decoder.js';
import type { Guard, Shortcut } from '../decode/shortcut.js';
import { constantSlot, type Slot } from '../decode/slots.js';
import type { Operation } from '../decode/syntax.js';
import { decodeInstruction, shortcutByPrecedent, type Decoded } from '../instructions/table.js';
import { orderInstructions } from '../layout/instruction-order.js';
import { layOutRegisters, type RegisterLayout } from '../layout/registers.js';
import { layOutStack, type StackLayout } from '../layout/stack.js';
import type { EntryCode } from './entry-code.js';
import { Stretch } from './stretch.js';

export interface Step extends Guard {
  /** Where lanes go unless the operation sends them elsewhere. */
  readonly next: number;
  operation: Operation;
  shortcut: Shortcut | undefined;
  /** Where it branches to, if it is a decoded `bra`; else -1. */
  target: number;
  /** The stretch that it is part of in a whole warp, or null if there can be none. */
  whole: Stretch | null | undefined;
  /** The same, for fewer lanes. */
  partial: Stretch | null | undefined;
}

const NEVER = constantSlot(0n);

function newStep(guard: Slot, guardFlip: number, next: number, operation: Operation): Step {
  return {
    guard,
    guardFlip,
    next,
    operation,
    shortcut: undefined,
    target: -1,
    whole: undefined,
    partial: undefined,
  };
}

/** A function's instructions, numbered by their pc. Each is decoded when a lane comes near it. */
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
      newStep(NEVER, -1, end, (warp, lanes) => warp.leave(lanes)),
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
  decode(instruction: Instruction): Decoded {
    return decodeInstruction(new Decoder(this, instruction));
  }

  /** Joins the instructions from `start` on, but none from `limit` on, as far as they are calls. */
  buildStretch(start: number, limit: number, kind: 'whole' | 'partial'): Stretch | null {
    const { steps } = this;
    const instructions: (readonly KernelCall[])[] = [];
    for (let pc = start; pc < limit && steps[pc][kind] === undefined; pc++) {
      const step = steps[pc];
      const isUnmasked = kind === 'whole' && step.guard === NEVER;
      const calls = this.shortcutAt(pc)?.(isUnmasked ? undefined : step);
      if (calls) instructions.push(calls);
      else step[kind] = null;
      if (!calls || step.next !== pc + 1) break;
    }
    if (instructions.length === 0) return null;
    const stretch = new Stretch(start, instructions);
    for (let pc = start; pc < stretch.end; pc++) steps[pc][kind] = stretch;
    return stretch;
  }

  private shortcutAt(pc: number): Shortcut | undefined {
    const step = this.steps[pc];
    if (step.operation !== this.decodeAndRun) return step.shortcut;
    const shortcut = shortcutByPrecedent(new Decoder(this, this.instructions[pc]));
    if (shortcut) return shortcut;
    try {
      this.decodeStep(pc);
    } catch (error) {
      // What is not modelled stops the run only if a lane runs it.
      if (!(error instanceof SpliceError)) throw error;
    }
    return step.shortcut;
  }

  private decodeStep(pc: number): Step {
    const step = this.steps[pc];
    const { operation, shortcut, target } = this.decode(this.instructions[pc]);
    step.operation = operation;
    step.shortcut = shortcut;
    step.target = target;
    return step;
  }

  private undecodedStep({ guard, index }: Instruction): Step {
    const slot = guard ? this.registers.slots[guard.register.id] : NEVER;
    const flip = !guard || guard.negated ? -1 : 0;
    return newStep(slot, flip, this.pcOf(index + 1), this.decodeAndRun);
  }

  private readonly decodeAndRun: Operation = (warp, lanes) =>
    this.decodeStep(warp.pc).operation(warp, lanes);
}
