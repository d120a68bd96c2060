import type { Instruction, PtxFunction } from '../../../ptx/syntax/ast.js';
import { locationOf } from '../../../ptx/syntax/location.js';
import { SpliceError, type SourceLocation } from '../../../support/errors.js';
import type { RoutineCall } from '../../simd/routine-calls.js';
import { Decoder } from '../decode/decoder.js';
import type { Guard, Shortcut } from '../decode/shortcut.js';
import { constantSlot, type Slot } from '../decode/slots.js';
import type { Operation } from '../decode/execution.js';
import { decodeInstruction, type Decoded } from '../instructions/table.js';
import { orderInstructions } from '../layout/instruction-order.js';
import { layOutRegisters, type RegisterLayout } from '../layout/registers.js';
import { layOutStack, type StackLayout } from '../layout/stack.js';
import type { EntryCode } from './entry-code.js';
import { WarpStretch } from './stretch.js';
import { WatchList } from './watch.js';

/** An instruction as a warp runs it. */
export interface WarpStep extends Guard, Decoded {
  /** Where lanes go unless the operation sends them elsewhere. */
  readonly next: number;
  /** The stretch that holds it when all 32 lanes run: null if none can, undefined if not yet known. */
  whole: WarpStretch | null | undefined;
  /** The same, for fewer lanes. */
  partial: WarpStretch | null | undefined;
}

const NEVER = constantSlot(0n);

function newStep(guard: Slot, guardFlip: number, next: number, operation: Operation): WarpStep {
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
  readonly steps: readonly WarpStep[];
  readonly watchList: WatchList | undefined;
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
    const { watch } = entry.options;
    this.watchList = watch && new WatchList(this.instructions.map((each) => watch(this, each)));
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

  /** Joins instructions from `start` into a stretch, up to `limit` or the first with no shortcut. */
  buildStretch(start: number, limit: number, kind: 'whole' | 'partial'): WarpStretch | null {
    const { steps } = this;
    const instructions: (readonly RoutineCall[])[] = [];
    for (let pc = start; pc < limit && steps[pc][kind] === undefined; pc++) {
      const step = steps[pc];
      const isUnmasked = kind === 'whole' && step.guard === NEVER;
      const calls = this.shortcutAt(pc)?.(isUnmasked ? undefined : step);
      if (calls) instructions.push(calls);
      else step[kind] = null;
      if (!calls || step.next !== pc + 1) break;
    }
    if (instructions.length === 0) return null;
    const stretch = new WarpStretch(start, instructions);
    for (let pc = start; pc < stretch.end; pc++) steps[pc][kind] = stretch;
    return stretch;
  }

  private shortcutAt(pc: number): Shortcut | undefined {
    const step = this.steps[pc];
    if (step.operation !== this.decodeAndRun) return step.shortcut;
    try {
      this.decodeStep(pc);
    } catch (error) {
      // What is not modelled stops the run only if a lane runs it.
      if (!(error instanceof SpliceError)) throw error;
    }
    return step.shortcut;
  }

  private decodeStep(pc: number): WarpStep {
    return Object.assign(this.steps[pc], this.decode(this.instructions[pc]));
  }

  private undecodedStep({ guard, index }: Instruction): WarpStep {
    const slot = guard ? this.registers.slots[guard.register.id] : NEVER;
    const flip = !guard || guard.negated ? -1 : 0;
    return newStep(slot, flip, this.pcOf(index + 1), this.decodeAndRun);
  }

  private readonly decodeAndRun: Operation = (warp, lanes) =>
    this.decodeStep(warp.pc).operation(warp, lanes);
}
