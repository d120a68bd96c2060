/** The one loop over a sequence of launches, which hands buffers and module variables on. */
import { unchanging } from '../../emulator/machine/contents.js';
import type { Device } from '../../emulator/machine/device.js';
import type { Allocation, Launch } from '../../emulator/machine/launch.js';
import { remembered } from '../../support/lazy.js';
import type { SideResult } from './request.js';
import { bytesAfter, type TouchedMemory } from './touched-pages.js';

/** The contents of writable regions other than allocations, by `regionKeys`. */
export type RegionContents = ReadonlyMap<string, Uint8Array>;

export interface SequencedLaunch {
  readonly launch: Launch;
  /** Launches of the module with the same hash share its variables. */
  readonly moduleHash: string;
  /** What earlier launches left in those variables, if they wrote any. */
  readonly variables?: RegionContents;
}

/** Names for a machine's regions, which are alike for every kernel that has them. */
export function regionKeys(regions: readonly { readonly label: string }[]): string[] {
  const seen = new Map<string, number>();
  return regions.map(({ label }) => {
    const occurrence = (seen.get(label) ?? 0) + 1;
    seen.set(label, occurrence);
    return `${label} #${occurrence}`;
  });
}

export function contentsOf(memory: readonly TouchedMemory[]): RegionContents {
  return new Map(regionKeys(memory).map((key, region) => [key, bytesAfter(memory[region])]));
}

/** Puts back what earlier kernels left in a device's own writable regions. */
export function restoreRegions(device: Device, contents: RegionContents | undefined): void {
  const writable = device.regions.slice(device.allocations.length).filter((each) => each.writable);
  regionKeys(writable).forEach((key, index) => {
    const earlier = contents?.get(key);
    if (earlier) writable[index].bytes.set(earlier);
  });
}

/** The variables of a module after one more launch. Undefined if it has none. */
export function variablesAfter(
  earlier: RegionContents | undefined,
  { memory }: SideResult,
  { allocations }: Launch,
): RegionContents | undefined {
  const contents = new Map([...(earlier ?? []), ...contentsOf(memory.slice(allocations.length))]);
  return contents.size > 0 ? contents : undefined;
}

/**
 * Calls `run` for each launch, with the memory that those before it left. `run` returns what the
 * original did, or nothing to end the sequence. The result tells what each buffer then holds.
 */
export async function runSequence<T extends SequencedLaunch>(
  sequence: readonly T[],
  run: (next: T, isLast: boolean) => Promise<SideResult | undefined>,
): Promise<(allocation: Allocation) => Uint8Array> {
  const buffers = new Map<Allocation, Uint8Array>();
  const modules = new Map<string, RegionContents | undefined>();
  const bytesOf = (allocation: Allocation): Uint8Array =>
    remembered(buffers, allocation, () => unchanging(allocation.bytes));

  for (const [index, next] of sequence.entries()) {
    const { launch, moduleHash } = next;
    const allocations = launch.allocations.map((each) => ({ ...each, bytes: bytesOf(each) }));
    const variables = modules.get(moduleHash);
    const restored = { ...next, launch: { ...launch, allocations }, variables };
    const result = await run(restored, index === sequence.length - 1);
    if (!result) break;
    launch.allocations.forEach((each, number) => {
      buffers.set(each, unchanging(bytesAfter(result.memory[number], allocations[number])));
    });
    modules.set(moduleHash, variablesAfter(variables, result, launch));
  }
  return bytesOf;
}
