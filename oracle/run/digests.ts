/** Many cache keys of a check hold the same large buffers and the same stages, so each is hashed only once. */
import { numberOfUnchanging } from '../../emulator/machine/contents.js';
import type { Launch } from '../../emulator/machine/launch.js';
import type { Stage } from '../../splicer/taps/stages.js';
import type { TapLayout } from '../../splicer/taps/tap-table.js';
import { digestOf, sha256 } from '../../support/cache.js';
import { remembered } from '../../support/lazy.js';

const digests = new WeakMap<Uint8Array | Stage, string>();

function digestOfBuffer(bytes: Uint8Array): string {
  const hash = (): string => sha256(bytes);
  return numberOfUnchanging(bytes) ? remembered(digests, bytes, hash) : hash();
}

/** Stands for the launch in a key. */
export function withDigestedBuffers(launch: Launch): object {
  const allocations = launch.allocations.map((each) => ({
    ...each,
    bytes: digestOfBuffer(each.bytes),
  }));
  return { ...launch, allocations };
}

export function withDigestedStages(layout: TapLayout): object {
  const digested = (stage: Stage): string => remembered(digests, stage, () => digestOf(stage));
  const places = layout.places.map((place) => ({ ...place, stage: digested(place.stage) }));
  return { ...layout, known: layout.known.map(digested), places };
}
