import type { RunState } from '../machine/kernel.js';
import { CallList } from '../numerics/kernel-calls.js';
import { CallWriter } from './call-writer.js';
import type { ModeCode } from './code.js';
import type { Borrowed } from './decode.js';
import type { Branch } from './instruction.js';
import type { Link } from './links.js';
import type { CounterEvent, Outstanding } from './outstanding.js';
import { Sgpr } from './registers.js';
import type { ControlStep, Step } from './step.js';
import type { GfxWave } from './wave.js';

/** A stretch that a wave's slice ends in is run one instruction at a time, so it is kept short. */
const MAX_INSTRUCTIONS = 256;
/** So is one that is entered in more states than this. */
const MAX_LINKS = 256;
const NEVER_JUMPS: Branch = { register: Sgpr.zeros, jumpsIfAny: true };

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
  readonly calls: CallList;
  readonly ending: ControlStep | undefined;
  /** Undefined if its ending does more than a branch. */
  readonly branch: Branch | undefined = NEVER_JUMPS;
  private fallbacks: readonly (Step | undefined)[];
  private readonly resumptions: ReadonlyMap<number, number>;
  private readonly events: readonly CounterEvent[];
  /** Where each instruction's calls and events start, and where the last one's end. */
  private readonly callStarts = [0];
  private readonly eventStarts = [0];
  /** By the key of what is outstanding before. Null if a register is then used too early. */
  private readonly links = new Map<string, Link | null>();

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
      if (instruction.runsLast) ({ step: this.ending, branch: this.branch } = instruction);
      write(writer, instruction);
      this.callStarts.push(writer.calls.length);
      this.eventStarts.push(writer.events.length);
    }
    this.calls = new CallList(writer.calls);
    this.fallbacks = writer.fallbacks;
    this.resumptions = writer.resumptions;
    this.events = writer.events;
  }

  /** Null if it has to run one instruction at a time. */
  linkAfter(before: Outstanding): Link | null {
    const known = this.links.get(before.key);
    if (known !== undefined || this.links.size === MAX_LINKS) return known ?? null;
    const after = this.outstandingAfter(before);
    const link = after && this.code.links.add(this, after);
    this.links.set(before.key, link);
    return link;
  }

  /** Those before `position` must have run. */
  runOne(wave: GfxWave, position: number): RunState | undefined {
    wave.outstanding = this.countAt(position, wave.outstanding);
    const end = this.callStarts[position + 1];
    let call = this.callStarts[position];
    while (call < end) {
      call = this.calls.run(wave.vgprs, call, -1, end);
      if (call < end) call = this.fallBack(wave, call);
    }
    return position === this.length - 1 ? this.ending?.(wave) : undefined;
  }

  /** Does the work of a call that declined. Returns the call to go on with. */
  fallBack(wave: GfxWave, call: number): number {
    (this.fallbacks[call] ?? this.ownFallback(call))(wave);
    return this.resumptions.get(call) ?? call + 1;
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

  /** Null if it uses a register that a load is still to write. */
  private outstandingAfter(before: Outstanding): Outstanding | null {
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
