import type { RunState } from '../machine/kernel.js';
import { CallList } from '../numerics/kernel-calls.js';
import { CallWriter } from './call-writer.js';
import type { ModeCode } from './code.js';
import type { Borrowed } from './decode.js';
import type { CounterEvent, Outstanding } from './outstanding.js';
import type { ControlStep, Step } from './step.js';
import type { GfxWave } from './wave.js';

/** A stretch that a wave's slice ends in is run one instruction at a time, so it is kept short. */
const MAX_INSTRUCTIONS = 256;
const MAX_OUTCOMES = 64;

function instructionsFrom(code: ModeCode, index: number, first: Borrowed): Borrowed[] {
  const instructions = [first];
  let execChanged = first.writesExec;
  let next: Borrowed | undefined = first;
  while (!next.runsLast && instructions.length < MAX_INSTRUCTIONS) {
    next = code.borrowedAt(index + instructions.length);
    if (!next || (execChanged && !next.isScalar)) break;
    instructions.push(next);
    execChanged ||= next.writesExec;
  }
  return instructions;
}

function write(writer: CallWriter, { step, runsLast, writtenScalars, renaming }: Borrowed): void {
  if (!runsLast) writer.addRenamed(step, renaming);
  for (const register of writtenScalars) writer.scalarChanged(register);
}

/**
 * Consecutive instructions as one list of kernel calls, written either for all lanes or for any
 * EXEC. It ends with a branch or the like, or before the first vector instruction after EXEC changes.
 */
export class Stretch {
  readonly instructions: readonly Borrowed[];
  readonly length: number;
  private readonly calls: CallList;
  private fallbacks: readonly (Step | undefined)[];
  private readonly resumptions: ReadonlyMap<number, number>;
  private readonly events: readonly CounterEvent[];
  /** Where each instruction's calls and events start, and where the last one's end. */
  private readonly callStarts = [0];
  private readonly eventStarts = [0];
  private readonly ending: ControlStep | undefined;
  /** By the key of what is outstanding before. Null if a register is then used too early. */
  private readonly outcomes = new Map<string, Outstanding | null>();
  private latestBefore: Outstanding | undefined;
  private latestAfter: Outstanding | null = null;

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
    for (const instruction of this.instructions) {
      if (instruction.runsLast) this.ending = instruction.step;
      write(writer, instruction);
      this.callStarts.push(writer.calls.length);
      this.eventStarts.push(writer.events.length);
    }
    this.calls = new CallList(writer.calls);
    this.fallbacks = writer.fallbacks;
    this.resumptions = writer.resumptions;
    this.events = writer.events;
  }

  /** What is outstanding after all of it, or null if it uses a register that a load is to write. */
  outstandingAfter(before: Outstanding): Outstanding | null {
    if (before === this.latestBefore) return this.latestAfter;
    let after = this.outcomes.get(before.key);
    if (after === undefined) {
      if (this.outcomes.size === MAX_OUTCOMES) this.outcomes.clear();
      after = this.follow(before);
      this.outcomes.set(before.key, after);
    }
    this.latestBefore = before;
    return (this.latestAfter = after);
  }

  /** The caller sets `wave.outstanding` and moves `wave.pc` first. */
  runAll(wave: GfxWave): RunState | undefined {
    this.runCalls(wave, 0, this.calls.length);
    return this.ending?.(wave);
  }

  /** Those before `position` must have run. */
  runOne(wave: GfxWave, position: number): RunState | undefined {
    wave.outstanding = this.countAt(position, wave.outstanding);
    this.runCalls(wave, this.callStarts[position], this.callStarts[position + 1]);
    return position === this.length - 1 ? this.ending?.(wave) : undefined;
  }

  private runCalls(wave: GfxWave, first: number, end: number): void {
    let next = first;
    while (next < end) {
      const declined = this.calls.run(wave.vgprs, next, -1, end);
      if (declined === end) return;
      (this.fallbacks[declined] ?? this.ownFallback(declined))(wave);
      next = this.resumptions.get(declined) ?? declined + 1;
    }
  }

  /** A renamed call has declined, so the instructions are decoded for themselves after all. */
  private ownFallback(call: number): Step {
    const writer = new CallWriter(this.code.waveSize, this.allActive);
    for (let position = 0; position < this.length; position++) {
      write(writer, this.code.decodedAt(this.start + position) as Borrowed);
    }
    this.fallbacks = writer.fallbacks;
    return this.fallbacks[call] as Step;
  }

  private follow(before: Outstanding): Outstanding | null {
    let outstanding = before;
    for (let position = 0; position < this.length; position++) {
      for (const slot of this.instructions[position].slots) {
        if (outstanding.awaits(slot)) return null;
      }
      outstanding = this.countAt(position, outstanding);
    }
    return outstanding;
  }

  private countAt(position: number, before: Outstanding): Outstanding {
    let outstanding = before;
    for (let at = this.eventStarts[position]; at < this.eventStarts[position + 1]; at++) {
      outstanding = outstanding.after(this.events[at]);
    }
    return outstanding;
  }
}
