/** Rewriting a network's weights takes a good part of the time that a derived launch runs. */
import type { Launch } from '../../emulator/machine/launch.js';
import { cachedData, digestOf } from '../../support/cache.js';
import { withDigestedBuffers } from '../run/digests.js';
import { launchOf, patchesFor, type Derivation } from './derivation.js';
import { spansEditedBy } from './values.js';

/** Fewer are rewritten as fast as they are read, and more would crowd the cache. */
const [FEWEST_BYTES, MOST_BYTES] = [2 ** 15, 2 ** 22];

/** As `launchOf`. */
export function cachedLaunchOf(given: Launch, derivation: Derivation): Launch {
  const edited = derivation.values ? spansEditedBy(derivation.values) : [];
  const bytes = [...edited, ...derivation.junk].reduce(
    (sum, { start, end }) => sum + end - start,
    0,
  );
  if (bytes < FEWEST_BYTES || bytes > MOST_BYTES) return launchOf(given, derivation);
  const key = digestOf([withDigestedBuffers(given), derivation]);
  const patches = cachedData('patches', [key], () => patchesFor(given, derivation));
  return launchOf(given, derivation, patches);
}
