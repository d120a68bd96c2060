import { CallList, type RoutineCall } from '../../simd/routine-calls.js';
import type { Guard } from '../decode/shortcut.js';
import { locate } from '../decode/slots.js';

/** Consecutive instructions that are all routine calls. Any part of them runs in one go. */
export class WarpStretch {
  /** The pc after the last. */
  readonly end: number;
  private readonly calls: CallList;
  /** For each instruction, and for the end, the index of its first call. */
  private readonly firstCalls: number[] = [];

  constructor(
    readonly start: number,
    instructions: readonly (readonly RoutineCall[])[],
  ) {
    const calls: RoutineCall[] = [];
    instructions.forEach((own) => {
      this.firstCalls.push(calls.length);
      calls.push(...own);
    });
    this.firstCalls.push(calls.length);
    this.calls = new CallList(calls);
    this.end = start + instructions.length;
  }

  /** Runs from `pc` up to `stop`. Returns that, or the pc of an instruction that declines. */
  run(frameBase: number, pc: number, stop: number, lanes: number): number {
    const { firstCalls, start } = this;
    const end = firstCalls[stop - start];
    const reached = this.calls.run(4 * frameBase, firstCalls[pc - start], lanes, end);
    return reached === end ? stop : this.pcOfCall(reached, pc);
  }

  /**
   * For a branch right after the stretch that leads back to `target` in it. Takes it and runs up to
   * it again, for as long as all `lanes` agree and whole rounds fit into `fuel`. Returns how many
   * instructions ran, which is no multiple of a round's if one declines.
   */
  repeat(frameBase: number, target: number, branch: Guard, lanes: number, fuel: number): number {
    const roundLength = this.end + 1 - target;
    const rounds = Math.floor(fuel / roundLength);
    const first = this.firstCalls[target - this.start];
    const guard = 4 * locate(frameBase, branch.guard);
    const done = this.calls.repeat(4 * frameBase, first, lanes, rounds, guard, branch.guardFlip);

    const callsPerRound = 1 + this.calls.length - first;
    const whole = Math.floor(done / callsPerRound) * roundLength;
    const rest = done % callsPerRound;
    return rest === 0 ? whole : whole + 1 + this.pcOfCall(first + rest - 1, target) - target;
  }

  private pcOfCall(call: number, notBefore: number): number {
    let pc = notBefore;
    while (this.firstCalls[pc + 1 - this.start] <= call) pc++;
    return pc;
  }
}
