/** The CUDA driver of a captured process, called on the thread that waits in a hook. */
import { setTimeout } from 'node:timers/promises';
import { low32, SCRATCH_BYTES, WORD_BYTES, type Connection, type Word } from './connection.js';
import { NotRecorded } from './not-recorded.js';

const NOT_READY = 600;
const EVENT_WITHOUT_TIMING = 2;
const COMPUTE_CAPABILITY = { major: 75, minor: 76 };
const POINTER_ATTRIBUTES = { rangeStart: 11, rangeSize: 12 };
/** Streams up to this number are the default ones, which belong to the current context. */
const LAST_DEFAULT_STREAM = 2n;

/** Stands among a call's arguments for the address of a word that the function fills in. */
const OUT = Symbol('out');
type Argument = Word | typeof OUT | { readonly text: string };

export interface MemoryRange {
  readonly base: number;
  readonly size: number;
}

export function endOf({ base, size }: MemoryRange): number {
  return base + size;
}

export function holds(range: MemoryRange, address: number): boolean {
  return range.base <= address && address < endOf(range);
}

export class ProgramDriver {
  constructor(readonly connection: Connection) {}

  /** Such as 90 for `sm_90`. */
  async architecture(): Promise<number> {
    const [device] = await this.require('cuCtxGetDevice', OUT);
    const attribute = async (which: number): Promise<number> =>
      low32((await this.require('cuDeviceGetAttribute', OUT, which, device))[0]);
    const major = await attribute(COMPUTE_CAPABILITY.major);
    return 10 * major + (await attribute(COMPUTE_CAPABILITY.minor));
  }

  /** The context that a launch in this stream runs in. Only the current one can be recorded. */
  async contextOf(stream: bigint): Promise<bigint> {
    const [current] = await this.require('cuCtxGetCurrent', OUT);
    const own =
      stream > LAST_DEFAULT_STREAM ? await this.attempt('cuStreamGetCtx', stream, OUT) : undefined;
    if (current !== 0n && (own?.[0] ?? current) === current) return current;
    throw new NotRecorded("its stream does not belong to the thread's current context");
  }

  /**
   * Waits for all streams of the context. A kernel may be waiting for something that the program
   * does later, so this gives up in time, if the driver has a way to: CUDA 12.5 and later do.
   */
  async waitUntilIdle(context: bigint, seconds: number): Promise<void> {
    const [event] = await this.require('cuEventCreate', OUT, EVENT_WITHOUT_TIMING);
    try {
      const canPoll = (await this.status('cuCtxRecordEvent', [context, event])) === 0;
      const status = canPoll
        ? await this.poll(event, seconds)
        : await this.status('cuCtxSynchronize', []);
      if (status === NOT_READY) {
        throw new NotRecorded(`the card was still busy after ${seconds} s (--wait)`);
      }
      if (status !== 0) throw new NotRecorded(`a kernel failed, with CUDA error ${status}`);
    } finally {
      await this.status('cuEventDestroy_v2', [event]);
    }
  }

  /** The allocation that holds an address. Pieces that were mapped side by side count as one. */
  async allocationAt(address: number): Promise<MemoryRange | undefined> {
    const piece = await this.pieceAt(address);
    if (!piece) return undefined;
    const reserved = (await this.reservationAt(address)) ?? piece;
    let [base, end] = [piece.base, endOf(piece)];
    const neighbour = async (at: number): Promise<MemoryRange | undefined> =>
      holds(reserved, at) ? this.pieceAt(at) : undefined;
    for (let next = await neighbour(end); next; next = await neighbour(end)) end = endOf(next);
    for (let next = await neighbour(base - 1); next; next = await neighbour(base - 1)) {
      base = next.base;
    }
    return { base, size: end - base };
  }

  /** @param owner A module or a library. */
  async findVariable(
    owner: { readonly handle: bigint; readonly isLibrary: boolean },
    name: string,
  ): Promise<MemoryRange | undefined> {
    const lookups = owner.isLibrary
      ? ['cuLibraryGetGlobal', 'cuLibraryGetManaged']
      : ['cuModuleGetGlobal_v2'];
    for (const lookup of lookups) {
      const found = await this.attempt(lookup, OUT, OUT, owner.handle, { text: name });
      if (found) return { base: Number(found[0]), size: Number(found[1]) };
    }
    return undefined;
  }

  async download({ base, size }: MemoryRange): Promise<Uint8Array> {
    const { connection } = this;
    const bytes = new Uint8Array(size);
    for (let done = 0; done < size; done += SCRATCH_BYTES) {
      const part = bytes.subarray(done, done + SCRATCH_BYTES);
      await this.require('cuMemcpyDtoH_v2', connection.scratch, base + done, part.length);
      await connection.readInto(part, connection.scratch);
    }
    return bytes;
  }

  async environmentVariable(name: string): Promise<string | undefined> {
    const { connection } = this;
    const value = await connection.call('getenv', [connection.scratch], Buffer.from(`${name}\0`));
    return value === 0n ? undefined : (await connection.readString(value)).toString();
  }

  async status(name: string, args: readonly Word[], input?: Uint8Array): Promise<number> {
    return low32(await this.connection.call(name, args, input));
  }

  private async poll(event: bigint, seconds: number): Promise<number> {
    const deadline = performance.now() + 1000 * seconds;
    for (;;) {
      const status = await this.status('cuEventQuery', [event]);
      if (status !== NOT_READY || performance.now() > deadline) return status;
      await setTimeout(1);
    }
  }

  private async pieceAt(address: number): Promise<MemoryRange | undefined> {
    const found = await this.attempt('cuMemGetAddressRange_v2', OUT, OUT, address);
    const piece = found && { base: Number(found[0]), size: Number(found[1]) };
    return piece && holds(piece, address) ? piece : undefined;
  }

  private async reservationAt(address: number): Promise<MemoryRange | undefined> {
    const attribute = async (which: number): Promise<bigint | undefined> =>
      (await this.attempt('cuPointerGetAttribute', OUT, which, address))?.[0];
    const base = await attribute(POINTER_ATTRIBUTES.rangeStart);
    const size = await attribute(POINTER_ATTRIBUTES.rangeSize);
    return base && size ? { base: Number(base), size: Number(size) } : undefined;
  }

  private async require(name: string, ...args: Argument[]): Promise<bigint[]> {
    const results = await this.attempt(name, ...args);
    if (!results) throw new NotRecorded(`the driver refused ${name}`);
    return results;
  }

  /** The words that the function filled in, or undefined if it failed. One argument may be text. */
  private async attempt(name: string, ...args: Argument[]): Promise<bigint[] | undefined> {
    const { scratch } = this.connection;
    const outputs = args.filter((argument) => argument === OUT).length;
    const text = args.find((argument) => typeof argument === 'object')?.text ?? '';
    const input = Buffer.concat([Buffer.alloc(outputs * WORD_BYTES), Buffer.from(`${text}\0`)]);
    const slot = (index: number): bigint => scratch + BigInt(index * WORD_BYTES);
    let used = 0;
    const words = args.map((argument) => {
      if (argument === OUT) return slot(used++);
      return typeof argument === 'object' ? slot(outputs) : argument;
    });
    if ((await this.status(name, words, input)) !== 0) return undefined;
    const filled = await this.connection.read(scratch, outputs * WORD_BYTES);
    return Array.from({ length: outputs }, (_, index) =>
      filled.readBigUInt64LE(index * WORD_BYTES),
    );
  }
}
