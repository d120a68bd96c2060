/** The reference does not change while a port is being written, so its runs are kept in the cache. */
import path from 'node:path';
import { cacheFolder, digestOf } from '../../support/cache.js';
import { ownCodeFingerprint } from '../../support/own-code.js';
import { RecordReader, RecordWriter } from '../../support/record-file.js';
import { haveSameBytes, sliceValues, type Values } from '../compare/tally.js';
import { withDigestedBuffers, withDigestedStages } from './digests.js';
import type { TapPart } from './grid-taps.js';
import type { PageCopies } from './page-copies.js';
import type { RunRequest, Side, SideResult } from './request.js';
import type { BlockRunner, SideRunner } from './side-runner.js';
import { pagesWithFlags, type Page } from './touched-pages.js';

/** Also for all the ranges of one launch together. */
const MAX_ENTRY_BYTES = 2 ** 28;
const MAX_FOLDER_BYTES = 2 ** 30;

/** Below this, reading a block back takes about as long as running it. The first block decides. */
const MIN_INSTRUCTIONS_PER_BLOCK = 2000;

/** Beyond this, hashing the buffers for the key takes longer than running a large block. */
const MAX_BYTES_PER_BLOCK = 2 ** 23;

/** The tap buffer's bytes follow it, and then its pages of flags unless they are those of the block before. */
interface BlockRecord {
  readonly instructions: number;
  readonly shortfalls: Map<string, number>;
  readonly hasTaps: boolean;
  readonly hasNewFlags: boolean;
}

/** @param start Makes the runner, if this run has not been kept. */
export function cachedReference(
  side: Side,
  request: RunRequest,
  blocks: readonly number[],
  start: () => SideRunner,
): BlockRunner {
  const tapBytes = side.tapped && !request.tapGrid ? request.taps.blockBytes : 0;
  if (tapBytes * request.blocks.length > MAX_ENTRY_BYTES) return start();
  const toHash = request.launch.allocations.reduce((total, { bytes }) => total + bytes.length, 0);
  if (toHash > MAX_BYTES_PER_BLOCK * request.blocks.length) return start();
  const file = path.join(cacheFolder(), 'reference', keyOf(side, request, blocks));
  const reader = RecordReader.open(file);
  return reader ? new CachedRun(reader) : new Recording(start(), file);
}

/** Takes all of the request but the other sides, so that no later field can be left out. */
function keyOf(side: Side, request: RunRequest, blocks: readonly number[]): string {
  const sides = [{ ...side, program: side.program.key }];
  const launch = withDigestedBuffers(request.launch);
  const taps = withDigestedStages(request.taps);
  return digestOf([ownCodeFingerprint(), { ...request, launch, taps, sides, blocks }]);
}

class Recording implements BlockRunner {
  private writer: RecordWriter | undefined;
  private writtenFlags: Uint8Array | undefined;
  private blocksRun = 0;

  constructor(
    private readonly runner: SideRunner,
    private readonly file: string,
  ) {}

  get instructions(): number {
    return this.runner.instructions;
  }

  runBlock(index: number): void {
    const { runner } = this;
    runner.runBlock(index);
    if (this.blocksRun++ === 0 && runner.instructions >= MIN_INSTRUCTIONS_PER_BLOCK) {
      this.writer = new RecordWriter(this.file, MAX_ENTRY_BYTES);
    }
    if (this.writer) this.write(this.writer, runner.blockTaps());
  }

  blockTaps(part?: TapPart): Values | undefined {
    return this.runner.blockTaps(part);
  }

  shortfalls(): Map<string, number> {
    return this.runner.shortfalls();
  }

  result(isComplete: boolean, copies?: PageCopies): SideResult {
    const result = this.runner.result(isComplete, copies);
    if (isComplete) {
      this.writer?.add(result);
      this.writer?.commit(MAX_FOLDER_BYTES);
    }
    return result;
  }

  release(): void {
    this.writer?.abandon();
    this.runner.release();
  }

  private write(writer: RecordWriter, taps: Values | undefined): void {
    const { writtenFlags } = this;
    const hasNewFlags = !taps || !writtenFlags || !haveSameBytes(taps.flags, writtenFlags);
    const shortfalls = this.shortfalls();
    const { instructions } = this;
    const hasTaps = taps !== undefined;
    writer.add({ instructions, shortfalls, hasTaps, hasNewFlags } satisfies BlockRecord);
    if (!taps) return;
    writer.addBytes(taps.bytes);
    if (!hasNewFlags) return;
    writer.add(pagesWithFlags(taps.flags));
    this.writtenFlags = taps.flags.slice();
  }
}

/** The arrays of the last run that ended. Filling fresh ones takes far longer. */
let spareTaps: Values | undefined;

class CachedRun implements BlockRunner {
  instructions = 0;
  private taps: Values | undefined;
  private latestShortfalls = new Map<string, number>();

  constructor(private readonly reader: RecordReader) {}

  runBlock(): void {
    const { reader } = this;
    const { instructions, shortfalls, hasTaps, hasNewFlags } = reader.next() as BlockRecord;
    this.instructions = instructions;
    this.latestShortfalls = shortfalls;
    if (!hasTaps) return;
    const former = this.taps ?? spareTaps;
    if (former === spareTaps) spareTaps = undefined;
    const bytes = reader.nextBytes(former?.bytes);
    const flags = bytes === former?.bytes ? former.flags : new Uint8Array(bytes.length);
    if (hasNewFlags) {
      flags.fill(0);
      for (const page of reader.next() as Page[]) flags.set(page.flags, page.start);
    }
    this.taps = { bytes, flags };
  }

  blockTaps(part?: TapPart): Values | undefined {
    return this.taps && part ? sliceValues(this.taps, ...part) : this.taps;
  }

  shortfalls(): Map<string, number> {
    return this.latestShortfalls;
  }

  result(isComplete: boolean): SideResult {
    if (!isComplete) throw new UnfinishedCachedRun();
    return this.reader.next() as SideResult;
  }

  release(): void {
    this.reader.close();
    spareTaps = this.taps ?? spareTaps;
  }
}

/** A fault ended the run, and what the reference had done by then was not kept. */
export class UnfinishedCachedRun extends Error {}
