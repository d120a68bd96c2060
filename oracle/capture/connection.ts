/** splice's end of the socket to one captured process. interposer.cpp declares the same messages. */
import fs from 'node:fs';
import type { Socket } from 'node:net';
import path from 'node:path';
import { textOfCString } from '../backends/cuda-driver-library.js';
import { NotRecorded } from './not-recorded.js';

export const SCRATCH_BYTES = 32 * 2 ** 20;
export const WORD_BYTES = 8;

const MAX_ARGUMENTS = 11;
const NAME_BYTES = 48;
const EVENT = { size: 152, process: 48, scratch: 56, arguments: 64 };
const REQUEST = { size: 152, name: 8, inputBytes: 56, arguments: 64 };
const OPERATIONS = { resume: 0, proceed: 1, call: 2, read: 3 };

export type Word = bigint | number;

/** A call of a hooked function. The thread that made it waits until `resume`. */
export interface HookedCall {
  /** Without a suffix such as `_v2` or `_ptsz`. */
  readonly name: string;
  /** Above a 32-bit argument, and past the function's last, the bits are arbitrary. */
  readonly args: readonly bigint[];
}

export class ProgramEnded extends NotRecorded {
  constructor() {
    super('the program ended during the launch');
  }
}

export function low32(word: bigint): number {
  return Number(BigInt.asUintN(32, word));
}

export class Connection {
  processId = 0;
  /** The address of memory in the process that is splice's to use. */
  scratch = 0n;
  private readonly chunks: AsyncIterator<Buffer>;
  private unread: Buffer = Buffer.alloc(0);

  constructor(private readonly socket: Socket) {
    // A write to a process that has died fails, and the next read says so.
    socket.on('error', () => undefined);
    this.chunks = socket[Symbol.asyncIterator]();
  }

  async nextCall(): Promise<HookedCall> {
    const event = await this.receive(EVENT.size);
    this.processId = Number(event.readBigUInt64LE(EVENT.process));
    this.scratch = event.readBigUInt64LE(EVENT.scratch);
    const args = Array.from({ length: MAX_ARGUMENTS }, (_, index) =>
      event.readBigUInt64LE(EVENT.arguments + index * WORD_BYTES),
    );
    return { name: textOfCString(event.subarray(0, NAME_BYTES)), args };
  }

  /** Lets the thread go on. It makes its call now, unless it has already. */
  resume(): void {
    this.send('resume');
  }

  /** Has the thread make its call and wait again. Returns the call's status. */
  async proceed(): Promise<number> {
    this.send('proceed');
    return low32(await this.receiveWord());
  }

  /**
   * Calls a function of the hooked function's library, or of the C library, on the waiting thread.
   * @param input Is first put at the start of the scratch memory.
   */
  call(name: string, args: readonly Word[], input?: Uint8Array): Promise<bigint> {
    this.send('call', args, name, input);
    return this.receiveWord();
  }

  /** Reads the process's own memory, not the card's. */
  async read(address: bigint, size: number): Promise<Buffer> {
    const bytes = Buffer.alloc(size);
    for (let done = 0; done < size; done += SCRATCH_BYTES) {
      await this.readInto(bytes.subarray(done, done + SCRATCH_BYTES), address + BigInt(done));
    }
    return bytes;
  }

  /** At most `SCRATCH_BYTES`. */
  async readInto(bytes: Uint8Array, address: bigint): Promise<void> {
    this.send('read', [address, bytes.length]);
    await this.receiveInto(bytes);
    if ((await this.receiveWord()) === 0n) return;
    throw new NotRecorded('the program passed the driver an address that cannot be read');
  }

  async readWord(address: bigint): Promise<bigint> {
    return (await this.read(address, WORD_BYTES)).readBigUInt64LE();
  }

  /** Up to the NUL, which the caller knows to be there. */
  async readString(address: bigint): Promise<Buffer> {
    return this.read(address, Number(await this.call('strlen', [address])));
  }

  /** A path as the process means it. */
  resolve(file: string): string {
    if (path.isAbsolute(file)) return file;
    return path.resolve(fs.readlinkSync(`/proc/${this.processId}/cwd`), file);
  }

  private send(
    operation: keyof typeof OPERATIONS,
    args: readonly Word[] = [],
    name = '',
    input: Uint8Array = new Uint8Array(),
  ): void {
    const request = Buffer.alloc(REQUEST.size + input.length);
    request.writeUInt32LE(OPERATIONS[operation]);
    request.write(name, REQUEST.name, NAME_BYTES - 1);
    request.writeUInt32LE(input.length, REQUEST.inputBytes);
    args.forEach((word, index) =>
      request.writeBigUInt64LE(BigInt(word), REQUEST.arguments + index * WORD_BYTES),
    );
    request.set(input, REQUEST.size);
    this.socket.write(request);
  }

  private async receiveWord(): Promise<bigint> {
    return (await this.receive(WORD_BYTES)).readBigUInt64LE();
  }

  private async receive(size: number): Promise<Buffer> {
    const bytes = Buffer.alloc(size);
    await this.receiveInto(bytes);
    return bytes;
  }

  private async receiveInto(bytes: Uint8Array): Promise<void> {
    for (let done = 0; done < bytes.length;) {
      if (this.unread.length === 0) this.unread = await this.nextChunk();
      const count = this.unread.copy(bytes, done);
      this.unread = this.unread.subarray(count);
      done += count;
    }
  }

  private async nextChunk(): Promise<Buffer> {
    const next = await this.chunks.next().catch(() => undefined);
    if (!next || next.done) throw new ProgramEnded();
    return next.value;
  }
}
