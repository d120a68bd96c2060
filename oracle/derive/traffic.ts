/** Which instructions of the original read and write which bytes. */
import { reads as readsMemory, writes } from '../../emulator/machine/race-detector.js';
import type { AccessListener, MemoryOperation } from '../../emulator/machine/wave-memory.js';
import { lowestLane } from '../../emulator/ptx/decode/slots.js';
import type { FunctionCode } from '../../emulator/ptx/run/function-code.js';
import type { Warp } from '../../emulator/ptx/run/warp.js';
import type { Watcher } from '../../emulator/ptx/run/watch.js';
import { DataFlow } from '../../ptx/analysis/data-flow.js';
import type { Instruction, PtxFunction } from '../../ptx/syntax/ast.js';
import { remembered } from '../../support/lazy.js';
import { memoryName } from '../compare/nans.js';
import { joinSpans, type Span } from './spans.js';

/** What one run did to global memory. Only a survey has spans. */
export interface Accesses {
  readonly reads: Map<Instruction, Span[]>;
  /** By `memoryName`, the instructions that stored there. */
  readonly stores: Map<string, Map<Instruction, Span[]>>;
}

export class Traffic {
  private readonly flows = new Map<PtxFunction, DataFlow>();
  private readonly functionOf = new Map<Instruction, PtxFunction>();
  private accesses: Accesses = { reads: new Map(), stores: new Map() };
  /** For each byte of shared memory, the instruction that last wrote it. */
  private sharedWriters: Instruction[] = [];
  /** The same for local memory, by the byte's place in the heap. */
  private readonly localWriters = new Map<number, Instruction>();
  private readonly surveyedStores = new Set<Instruction>();
  private isSurvey = false;

  /** A survey sees every access, which is slow. Other runs see only the stores to global memory. */
  startRun(isSurvey: boolean): Accesses {
    this.isSurvey = isSurvey;
    this.sharedWriters = [];
    this.localWriters.clear();
    return (this.accesses = { reads: new Map(), stores: new Map() });
  }

  watcherFor(code: FunctionCode, instruction: Instruction): Watcher | undefined {
    const { reads, writes: written, control, barrier } = instruction.form.effects;
    const spaces = [...reads, ...written].filter((space) => space !== 'param');
    // A wait lands the data of earlier copies, which must stay the writers of those bytes.
    const isWait = instruction.mnemonic.startsWith('cp.async.wait');
    if (spaces.length === 0 || control || barrier || isWait) return undefined;
    this.functionOf.set(instruction, code.definition);
    const pc = code.pcOf(instruction.index);
    const storesGlobally = written.some((space) => space !== 'shared' && space !== 'local');
    const isIdle = (): boolean => !this.isSurvey && !storesGlobally;
    const see: Watcher['see'] = (warp, _, active) => {
      if (active === 0 || isIdle()) return false;
      warp.context.memory.listener = (...access) => {
        if (warp.pc === pc) this.record(instruction, warp, access);
      };
      warp.context.memory.privateListener = (operation, heapOffset) => {
        if (this.isSurvey && warp.pc === pc) this.recordLocal(instruction, operation, heapOffset);
      };
      return true;
    };
    return { see, isIdle };
  }

  flowOf(fn: PtxFunction): DataFlow {
    return remembered(this.flows, fn, () => new DataFlow(fn));
  }

  flowAt(instruction: Instruction): DataFlow {
    const fn = this.functionOf.get(instruction);
    if (!fn) throw new Error('this instruction was not watched');
    return this.flowOf(fn);
  }

  /** Only then is it known what reaches this store through shared or local memory. */
  wasSurveyed(store: Instruction): boolean {
    return this.surveyedStores.has(store);
  }

  private record(instruction: Instruction, warp: Warp, access: Parameters<AccessListener>): void {
    const [{ kind, bytes }, region, heapOffsets, lanes] = access;
    const { device, block } = warp.context;
    const starts: number[] = [];
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      starts.push(heapOffsets[lowestLane(rest)] - region.heapOffset);
    }
    if (region === block.shared) return this.recordShared(instruction, writes(kind), starts, bytes);

    const allocation = device.allocations.indexOf(region);
    const spans = this.isSurvey
      ? joinSpans(starts.map((start) => ({ allocation, start, end: start + bytes })))
      : [];
    const { reads, stores } = this.accesses;
    if (writes(kind)) {
      if (this.isSurvey) this.surveyedStores.add(instruction);
      const variable = device.variables.find((each) => each.region === region);
      const name = memoryName(variable?.name ?? allocation);
      const byStore = remembered(stores, name, () => new Map<Instruction, Span[]>());
      remembered(byStore, instruction, () => []).push(...spans);
    }
    if (allocation >= 0 && this.isSurvey && readsMemory(kind)) {
      remembered(reads, instruction, () => []).push(...spans);
    }
  }

  private recordShared(
    instruction: Instruction,
    isWrite: boolean,
    starts: readonly number[],
    bytes: number,
  ): void {
    const { sharedWriters } = this;
    if (isWrite) {
      for (const start of starts) {
        for (let at = start; at < start + bytes; at++) sharedWriters[at] = instruction;
      }
      return;
    }
    for (const store of new Set(starts.map((start) => sharedWriters.at(start)))) {
      this.link(store, instruction);
    }
  }

  private recordLocal(
    instruction: Instruction,
    { kind, bytes }: MemoryOperation,
    start: number,
  ): void {
    if (!writes(kind)) return this.link(this.localWriters.get(start), instruction);
    for (let at = start; at < start + bytes; at++) this.localWriters.set(at, instruction);
  }

  private link(store: Instruction | undefined, load: Instruction): void {
    if (store && this.functionOf.get(store) === this.functionOf.get(load))
      this.flowAt(store).link(store, load);
  }
}
