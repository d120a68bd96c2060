import type { RunState } from '../machine/kernel.js';
import { CallList } from '../simd/routine-calls.js';
import { CallWriter } from './call-writer.js';
import type { ModeCode } from './code.js';
import type { Borrowed, Decoded } from './decode.js';
import { writesExec } from './effects.js';
import type { HazardOutcome, HazardState } from './hazards/state.js';
import { isPerLane } from './opcode.js';
import type { Outstanding } from './outstanding.js';
import type { ControlAction, Action } from './action.js';
import type { GfxWave } from './wave.js';

/**
 * If a wave's time slice ends inside a stretch, it runs one instruction at a time. So it is kept
 * short.
 */
const MAX_INSTRUCTIONS = 256;
/** A stretch remembers this many states of outstanding loads, and of hazards. In any further one it runs slowly. */
const MAX_STATES = 256;

/** What a stretch makes of the state in which a wave comes to it. */
interface Passage extends HazardOutcome {
  readonly hazardsBefore: HazardState;
  readonly outstandingBefore: Outstanding;
  /** The loads that are outstanding after it. Null if it must run one instruction at a time. */
  readonly outstanding: Outstanding | null;
}

function instructionsFrom(code: ModeCode, index: number, first: Borrowed): Borrowed[] {
  const instructions = [first];
  let execChanged = false;
  let last = first;
  while (!last.lender.runsLast && instructions.length < MAX_INSTRUCTIONS) {
    execChanged ||= writesExec(last.lender.effects);
    const next = code.borrowedAt(index + instructions.length);
    if (!next || (execChanged && isPerLane(next.lender.effects.class))) break;
    instructions.push(next);
    last = next;
  }
  return instructions;
}

/**
 * Consecutive instructions as one list of routine calls. There is one version for a wave with all
 * lanes active, and a slower one for any EXEC. So a stretch ends before the first vector
 * instruction after EXEC changes, and also with a branch, a barrier or the like.
 */
export class GfxStretch {
  readonly instructions: readonly Borrowed[];
  readonly length: number;
  private readonly calls: CallList;
  private readonly ending: ControlAction | undefined;
  private fallbacks: readonly (Action | undefined)[];
  private readonly resumptions: ReadonlyMap<number, number>;
  /** Where each instruction's calls start, and where the last one's end. */
  private readonly callStarts = [0];
  /** What `outstandingAfter` gave, by the key of its argument. */
  private readonly outcomes = new Map<string, Outstanding | null>();
  private readonly hazardOutcomes = new Map<HazardState, HazardOutcome>();
  private latest: Passage | undefined;

  /** @param start The index of the instruction `first`. */
  constructor(
    private readonly code: ModeCode,
    readonly start: number,
    first: Borrowed,
    private readonly allActive: boolean,
  ) {
    this.instructions = instructionsFrom(code, start, first);
    this.length = this.instructions.length;
    const writer = new CallWriter(code.waveSize, allActive);
    for (const { lender, renaming } of this.instructions) {
      if (lender.runsLast) this.ending = lender.action;
      else writer.addInstruction(lender.action, lender.effects, renaming);
      this.callStarts.push(writer.calls.length);
    }
    this.calls = new CallList(writer.calls);
    this.fallbacks = writer.fallbacks;
    this.resumptions = writer.resumptions;
  }

  /** A wave nearly always comes in the same state as the one before it. */
  passageFrom(hazardsBefore: HazardState, outstandingBefore: Outstanding): Passage {
    const { latest } = this;
    if (latest?.hazardsBefore === hazardsBefore && latest.outstandingBefore === outstandingBefore) {
      return latest;
    }
    const { state, hazards } =
      this.hazardOutcomes.get(hazardsBefore) ?? this.followHazards(hazardsBefore);
    const outstanding = this.outstandingAfter(outstandingBefore);
    return (this.latest = { hazardsBefore, outstandingBefore, state, hazards, outstanding });
  }

  runAll(wave: GfxWave): RunState | undefined {
    this.runCalls(wave, 0, this.calls.length);
    return this.ending?.(wave);
  }

  /** Runs one of its instructions. The earlier ones must have run. */
  runOne(wave: GfxWave, position: number): RunState | undefined {
    this.runCalls(wave, this.callStarts[position], this.callStarts[position + 1]);
    return position + 1 === this.length ? this.ending?.(wave) : undefined;
  }

  private runCalls(wave: GfxWave, first: number, end: number): void {
    let call = first;
    while (call < end) {
      call = this.calls.run(wave.vgprs, call, -1, end);
      if (call < end) call = this.fallBack(wave, call);
    }
  }

  private outstandingAfter(before: Outstanding): Outstanding | null {
    const known = this.outcomes.get(before.key);
    if (known !== undefined || this.outcomes.size === MAX_STATES) return known ?? null;
    const after = this.followCounters(before);
    this.outcomes.set(before.key, after);
    return after;
  }

  /** Does the work of a call that declined. Returns the call to go on with. */
  private fallBack(wave: GfxWave, call: number): number {
    (this.fallbacks[call] ?? this.ownFallback(call))(wave);
    return this.resumptions.get(call) ?? call + 1;
  }

  /**
   * A call that was borrowed from another instruction has no fallback. Once one declines, the
   * stretch's instructions are decoded for themselves, to get theirs.
   */
  private ownFallback(call: number): Action {
    const writer = new CallWriter(this.code.waveSize, this.allActive);
    for (let position = 0; position < this.length; position++) {
      const { action, effects, runsLast } = this.code.decodedAt(this.start + position) as Decoded;
      if (!runsLast) writer.addInstruction(action, effects);
    }
    this.fallbacks = writer.fallbacks;
    return this.fallbacks[call] as Action;
  }

  private followHazards(before: HazardState): HazardOutcome {
    const { state, hazards } = before.after(this.instructions);
    const outcome = { state: state.shared(), hazards };
    if (this.hazardOutcomes.size < MAX_STATES) this.hazardOutcomes.set(before, outcome);
    return outcome;
  }

  /** Null if it uses a register that a load is still to write. */
  private followCounters(before: Outstanding): Outstanding | null {
    let outstanding = before;
    for (const { lender, renaming } of this.instructions) {
      if (outstanding.missedBy(lender, renaming)) return null;
      if (lender.events.length > 0) outstanding = outstanding.afterAll(lender.events);
    }
    return outstanding;
  }
}
