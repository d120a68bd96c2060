/** Chooses the launches to record, among those of all the program's processes, and keeps count. */
import { demangle } from '../../corpus/demangle.js';
import { isNamedLike } from '../../corpus/lookup.js';
import { volume } from '../../emulator/machine/launch.js';
import type { PtxModule } from '../../ptx/syntax/ast.js';
import { findEntry } from '../../ptx/syntax/functions.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { decodePtx } from '../../ptx/syntax/read.js';
import { sha256 } from '../../support/cache.js';
import { messageOf } from '../../support/errors.js';
import { remembered } from '../../support/lazy.js';
import { PTX_FILE } from '../launch-folder/format.js';
import type { CaptureFolder } from './capture-folder.js';
import { PtxFinder } from './find-ptx.js';
import { interfaceOf, type KernelInterface } from './kernel-interface.js';
import type { LaunchCall } from './launch-call.js';
import type { LoadedKernel } from './loaded-code.js';
import type { ProgramDriver } from './program-driver.js';
import { recordLaunch, type RecordingRequest } from './record-launch.js';
import type { CaptureSummary, KernelSummary } from './summary.js';

export interface RecorderOptions {
  /** Only kernels whose symbol or C++ name contains this. */
  readonly match?: string;
  /** The most launches to record: in all, and of one kernel. */
  readonly limit: number;
  readonly perKernel: number;
  /** Holds the PTX of kernels that were loaded as machine code. */
  readonly corpus?: string;
  readonly waitSeconds: number;
}

/** A recording stops the card and copies its buffers, so a kernel is not tried for ever. */
const MAX_FAILURES = 3;

interface KernelState {
  readonly summary: KernelSummary;
  readonly isMatch: Promise<boolean>;
  /** Recordings that are done or under way. */
  taken: number;
  failures: number;
}

interface KernelSource {
  readonly ptx: Uint8Array;
  readonly inputs: KernelInterface;
}

export class Recorder {
  readonly ptxFinder: PtxFinder;
  graphLaunches = 0;
  private taken = 0;
  private readonly kernels = new Map<string, KernelState>();
  private readonly sources = new WeakMap<LoadedKernel, Promise<KernelSource>>();
  /** Kernels of one module tend to follow each other. */
  private lastParsed: { digest: string; ptx: Uint8Array; module: PtxModule } | undefined;

  constructor(
    private readonly folder: CaptureFolder,
    private readonly options: RecorderOptions,
  ) {
    this.ptxFinder = new PtxFinder(options.corpus);
  }

  summary(): CaptureSummary {
    const kernels = [...this.kernels.values()].map(({ summary }) => summary);
    return { kernels, graphLaunches: this.graphLaunches };
  }

  /** Counts a launch that cannot be recorded. */
  async passOver(name: string, call: LaunchCall, reason: string): Promise<void> {
    const state = this.count(name, call);
    if ((await state.isMatch) && this.hasRoomFor(state)) note(state, reason);
  }

  /** Counts a launch, and records it if it is wanted. */
  async offer(request: Omit<RecordingRequest, 'inputs' | 'waitSeconds'>): Promise<void> {
    const { driver, kernel, call } = request;
    const state = this.count(kernel.name, call);
    if (!(await state.isMatch) || !this.hasRoomFor(state)) return;
    // Another process may offer a launch meanwhile.
    this.take(state, 1);
    try {
      const source = remembered(this.sources, kernel, () => this.findSource(driver, kernel));
      const { ptx, inputs } = await source;
      const { waitSeconds } = this.options;
      const recording = await recordLaunch({ ...request, inputs, waitSeconds });
      state.summary.folders.push(this.folder.add(recording, ptx));
      for (const caveat of recording.caveats) note(state, caveat);
    } catch (error) {
      this.take(state, -1);
      state.failures++;
      note(state, messageOf(error));
    }
  }

  private count(name: string, { grid, block }: LaunchCall): KernelState {
    const state = remembered(this.kernels, name, () => ({
      summary: { name, launches: 0, threads: 0, folders: [], notes: [] },
      isMatch: this.matches(name),
      taken: 0,
      failures: 0,
    }));
    state.summary.launches++;
    state.summary.threads += volume(grid) * volume(block);
    return state;
  }

  private async matches(name: string): Promise<boolean> {
    const { match } = this.options;
    if (match === undefined || isNamedLike({ name }, match)) return true;
    return isNamedLike({ name, demangled: (await demangle([name])).get(name) }, match);
  }

  private hasRoomFor({ taken, failures }: KernelState): boolean {
    const { limit, perKernel } = this.options;
    return this.taken < limit && taken < perKernel && failures < MAX_FAILURES;
  }

  private take(state: KernelState, count: number): void {
    state.taken += count;
    this.taken += count;
  }

  private async findSource(driver: ProgramDriver, kernel: LoadedKernel): Promise<KernelSource> {
    const found = await this.ptxFinder.find(driver, kernel);
    const digest = sha256(found);
    if (this.lastParsed?.digest !== digest) {
      this.lastParsed = { digest, ptx: found, module: parsePtx(decodePtx(found), PTX_FILE) };
    }
    const { ptx, module } = this.lastParsed;
    return { ptx, inputs: interfaceOf(findEntry(module, kernel.name)) };
  }
}

function note({ summary }: KernelState, text: string): void {
  if (!summary.notes.includes(text)) summary.notes.push(text);
}
