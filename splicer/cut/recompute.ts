import { accessesOf } from '../../ptx/instruction/accesses.js';
import { effectsOf } from '../../ptx/instruction/effects.js';
import type { Instruction, Register } from '../../ptx/syntax/ast.js';
import { symbolsIn } from '../../ptx/syntax/operands.js';
import type { Definitions, Point } from './definitions.js';
import { contains, type Region } from './region.js';

/** Where a register's value can be had after the call, without the region's code. */
export type Value =
  /** It still holds it: the call changes no register. */
  | { readonly kind: 'entry' }
  /** The callee returns it. */
  | { readonly kind: 'result' }
  /** Nothing has written it. */
  | { readonly kind: 'undefined' }
  | { readonly kind: 'computed'; readonly recomputation: Recomputation };

/** An instruction of the region that can run again after the call. */
export interface Recomputation {
  readonly instruction: Instruction;
  readonly inputs: ReadonlyMap<Register, Value>;
  /** For a predicated instruction: what its destinations hold where it does not run. */
  readonly fallbacks: ReadonlyMap<Register, Value>;
}

/** Longer chains count as not recomputable, so that the search cannot exhaust the stack. */
export const MAX_CHAIN_LENGTH = 1000;

/** Traces values back to launch constants, live-ins and the callee's results. */
export class Recomputer {
  /** Undefined for an instruction that cannot run again, or that is being looked at. */
  private readonly found = new Map<Instruction, Recomputation | undefined>();

  constructor(
    private readonly region: Region,
    private readonly definitions: Definitions,
    private readonly results: ReadonlySet<Register>,
  ) {}

  /** Undefined if the value depends on the path taken, on memory or on other lanes. */
  valueAt(register: Register, points: readonly Point[], depth = 0): Value | undefined {
    const { definitions, fromEntry } = this.definitions.reaching(register, points);
    const mayBeOld = fromEntry && this.definitions.hasValueAtEntry(register);
    if (definitions.size === 0) return { kind: mayBeOld ? 'entry' : 'undefined' };

    // The callee returns what the register holds at the exit. That can stand in for a read inside
    // the region only if no write is still to come.
    const isFinal = ({ end }: Point): boolean =>
      this.definitions.stillToCome(register, end).length === 0;
    if (this.results.has(register) && (depth === 0 || points.every(isFinal))) {
      return { kind: 'result' };
    }
    if (definitions.size > 1 || mayBeOld) return undefined;
    const [instruction] = definitions;
    const recomputation = this.recomputationOf(instruction, depth + 1);
    return recomputation && { kind: 'computed', recomputation };
  }

  private recomputationOf(instruction: Instruction, depth: number): Recomputation | undefined {
    if (this.found.has(instruction) || depth > MAX_CHAIN_LENGTH) return this.found.get(instruction);
    this.found.set(instruction, undefined);
    if (!this.canRunAgain(instruction)) return undefined;

    const { reads, writes } = accessesOf(instruction);
    const inputs = this.valuesBefore(instruction, reads, depth);
    const fallbacks = this.valuesBefore(instruction, instruction.guard ? writes : [], depth);
    const recomputation = inputs && fallbacks && { instruction, inputs, fallbacks };
    this.found.set(instruction, recomputation);
    return recomputation;
  }

  private valuesBefore(
    instruction: Instruction,
    registers: readonly Register[],
    depth: number,
  ): Map<Register, Value> | undefined {
    const point = this.definitions.before(instruction.index);
    const values = new Map<Register, Value>();
    for (const register of registers) {
      const value = this.valueAt(register, [point], depth);
      if (!value) return undefined;
      values.set(register, value);
    }
    return values;
  }

  private canRunAgain(instruction: Instruction): boolean {
    const { pure, reads } = effectsOf(instruction);
    const accesses = accessesOf(instruction);
    const loadsConstant =
      instruction.opcode === 'ld' && reads.every((space) => space === 'param' || space === 'const');
    if ((!pure && !loadsConstant) || accesses.slotsRead.length > 0) return false;
    if ([...accesses.reads, ...accesses.writes].some(({ vectorSize }) => vectorSize > 1)) {
      return false;
    }
    return !this.namesInnerVariable(instruction);
  }

  /** A variable declared in a scope inside the region is removed with it. */
  private namesInnerVariable(instruction: Instruction): boolean {
    return symbolsIn([instruction]).some(
      (symbol) => symbol.kind === 'variable' && contains(this.region, symbol.scope?.open ?? -1),
    );
  }
}
