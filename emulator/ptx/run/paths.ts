import { heapI32 } from '../../simd/heap.js';
import { hasLane, LANES, locate } from '../decode/slots.js';
import { lanesOf, type Collective, type Party } from './collective.js';
import type { Frame } from './frames.js';

/** Lanes that are at one instruction of one frame. */
export interface Path {
  lanes: number;
  frame: Frame;
  pc: number;
  /** Set while they wait for other lanes. Then `pc` is already past that instruction. */
  waitingAt: Collective | undefined;
  /** They seem to spin on a lock or flag, so the other paths go first. */
  spinning: boolean;
}

export interface Meeting {
  readonly collective: Collective;
  readonly parties: readonly Party<unknown>[];
}

export const NO_LIMIT = 2 ** 30;

/**
 * The diverged parts of a warp. The one that is furthest behind runs: the deepest in calls, then
 * the lowest pc. So lanes that are ahead stand still until the rest catch up and merge with them.
 */
export class Paths {
  /** The lanes that have not exited. */
  live = 0;
  private list: Path[] = [];

  reset(frame: Frame, pc: number): Path {
    this.live = frame.lanes;
    this.list = [{ lanes: frame.lanes, frame, pc, waitingAt: undefined, spinning: false }];
    return this.list[0];
  }

  /** A path of just `lanes`, which is `path` itself if they are all of it. */
  split(path: Path, lanes: number): Path {
    if (lanes === path.lanes) return path;
    path.lanes &= ~lanes;
    const part = { ...path, lanes };
    this.list.push(part);
    return part;
  }

  exit(path: Path, lanes: number): void {
    this.live &= ~lanes;
    path.lanes &= ~lanes;
    if (path.lanes === 0) this.list.splice(this.list.indexOf(path), 1);
  }

  /** The path to run, unless all wait. */
  next(): Path | undefined {
    if (this.list.length > 1) this.merge();
    let best: Path | undefined;
    for (const path of this.list) {
      if (!path.waitingAt && (!best || precedes(path, best))) best = path;
    }
    if (!best?.spinning) return best;
    for (const path of this.list) path.spinning = false;
    return this.next();
  }

  /** The pc at which `running` has caught up with another path. */
  limitFor(running: Path): number {
    let limit = NO_LIMIT;
    for (const { frame, pc, waitingAt } of this.list) {
      if (frame === running.frame && pc > running.pc && !waitingAt) limit = Math.min(limit, pc);
    }
    return limit;
  }

  /** Where lanes wait, in no particular order. */
  waits(): Collective[] {
    return this.list.flatMap(({ waitingAt }) => waitingAt ?? []);
  }

  /** Releases some lanes whose members have all arrived, if there are any. */
  takeMeeting(): Meeting | undefined {
    for (const { waitingAt } of this.list) {
      const meeting = waitingAt && this.meetingOf(waitingAt.kind);
      if (meeting) return meeting;
    }
    return undefined;
  }

  /** Those of `lanes` that wait for no live lane outside `arrived`. */
  satisfied({ members }: Collective, base: number, lanes: number, arrived: number): number {
    const masks = locate(base, members);
    const absent = this.live & ~arrived;
    let satisfied = 0;
    for (let lane = 0; lane < LANES; lane++) {
      if (hasLane(lanes, lane) && (heapI32[masks + lane] & absent) === 0) satisfied |= 1 << lane;
    }
    return satisfied;
  }

  private meetingOf(kind: unknown): Meeting | undefined {
    this.merge();
    const waiting = this.list.flatMap((path) =>
      path.waitingAt && path.waitingAt.kind === kind
        ? [{ path, at: path.waitingAt, lanes: path.lanes }]
        : [],
    );
    // A lane that must go on waiting also holds up the lanes that count it as a member.
    let arrived: number;
    do {
      arrived = lanesOf(waiting);
      for (const each of waiting) {
        each.lanes = this.satisfied(each.at, each.path.frame.base, each.lanes, arrived);
      }
    } while (lanesOf(waiting) !== arrived);

    const ready = waiting.filter(({ lanes }) => lanes !== 0);
    if (ready.length === 0) return undefined;
    const parties = ready.map(({ path, at, lanes }) => {
      this.split(path, lanes).waitingAt = undefined;
      return { operands: at.operands, base: path.frame.base, lanes };
    });
    return { collective: ready[0].at, parties };
  }

  private merge(): void {
    const merged: Path[] = [];
    for (const path of this.list) {
      const twin = merged.find((other) => coincide(path, other));
      if (twin) twin.lanes |= path.lanes;
      else merged.push(path);
    }
    this.list = merged;
  }
}

function coincide(first: Path, second: Path): boolean {
  return (
    first.pc === second.pc && first.frame === second.frame && first.waitingAt === second.waitingAt
  );
}

function precedes(first: Path, second: Path): boolean {
  if (first.spinning !== second.spinning) return second.spinning;
  if (first.frame.depth !== second.frame.depth) return first.frame.depth > second.frame.depth;
  return first.pc < second.pc;
}
