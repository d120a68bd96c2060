/**
 * Copying a large program or buffer to a thread takes long, so one that the request before had too
 * is sent as its key. A thread takes its requests in order.
 */
import { numberOfUnchanging, unchanging } from '../../emulator/machine/contents.js';
import type { Allocation, Launch } from '../../emulator/machine/launch.js';
import type { ProgramSpec } from './program-spec.js';
import type { RunRequest, Side } from './request.js';

type Key = string | number;

/** It has no key if it cannot be kept, and no value if it was. */
interface Sent<T> {
  readonly key: Key | undefined;
  readonly value?: T;
}

type Replacing<T, Fields> = Omit<T, keyof Fields> & Fields;
type SentSide = Replacing<Side, { program: Sent<ProgramSpec> }>;
type SentAllocation = Replacing<Allocation, { bytes: Sent<Uint8Array> }>;
type SentLaunch = Replacing<Launch, { allocations: SentAllocation[] }>;
export type SentRequest = Replacing<RunRequest, { sides: SentSide[]; launch: SentLaunch }>;

/** For the requests to one thread. */
export class RequestSender {
  private latestKeys = new Set<Key>();

  send({ sides, launch, ...rest }: RunRequest): SentRequest {
    const known = this.latestKeys;
    this.latestKeys = new Set();
    const send = <T>(key: Key | undefined, value: T): Sent<T> => {
      if (key !== undefined) this.latestKeys.add(key);
      return key !== undefined && known.has(key) ? { key } : { key, value };
    };
    const allocations = launch.allocations.map((each) => ({
      ...each,
      bytes: send(numberOfUnchanging(each.bytes), each.bytes),
    }));
    return {
      ...rest,
      sides: sides.map((side) => ({ ...side, program: send(side.program.key, side.program) })),
      launch: { ...launch, allocations },
    };
  }
}

export class RequestReceiver {
  private programs = new Map<Key | undefined, ProgramSpec>();
  private buffers = new Map<Key | undefined, Uint8Array>();

  receive(sent: SentRequest): RunRequest {
    const sides = sent.sides.map((side) => ({
      ...side,
      program: valueOf(side.program, this.programs),
    }));
    const allocations = sent.launch.allocations.map((each) => {
      const bytes = valueOf(each.bytes, this.buffers);
      return { ...each, bytes: each.bytes.key === undefined ? bytes : unchanging(bytes) };
    });
    this.programs = new Map(sides.map(({ program }) => [program.key, program]));
    this.buffers = new Map(
      allocations.map(({ bytes }, number) => [sent.launch.allocations[number].bytes.key, bytes]),
    );
    return { ...sent, sides, launch: { ...sent.launch, allocations } };
  }
}

function valueOf<T>({ key, value }: Sent<T>, kept: ReadonlyMap<Key | undefined, T>): T {
  const found = value ?? kept.get(key);
  if (!found) throw new Error('this thread was not sent a program or buffer of its request');
  return found;
}
