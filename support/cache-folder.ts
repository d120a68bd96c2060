/** Keeps a folder of the cache within a size, by removing the entries that were used longest ago. */
import fs from 'node:fs';
import path from 'node:path';

/** A SHA-256, perhaps with a temporary suffix. The user chooses the cache, and may keep more there. */
const ENTRY_NAME = /^[0-9a-f]{64}(\.[0-9a-f-]{36})?$/;

/** A smaller entry counts as this much, which also limits how many there are. */
const LEAST_ENTRY_BYTES = 2 ** 16;

/** How often a folder is pruned, on average, while as much as its limit is written to it. */
const PRUNINGS_PER_FILL = 32;

export function markUsed(file: string): void {
  try {
    fs.utimesSync(file, new Date(), new Date());
  } catch {
    // Nothing is pruned from a read-only cache.
  }
}

export function removeEntry(file: string): void {
  try {
    fs.rmSync(file, { force: true });
  } catch {
    // A read-only cache keeps it, and its digests keep it from being used.
  }
}

/**
 * Looking at every entry is slow, so a new one starts that only by a chance that grows with its
 * size. Its name is a hash, and serves as the draw: processes then need no shared count.
 */
export function pruneAfterWriting(file: string, size: number, maxFolderBytes: number): void {
  const draw = Number.parseInt(path.basename(file).slice(0, 8), 16) / 2 ** 32;
  const chance = (PRUNINGS_PER_FILL * Math.max(size, LEAST_ENTRY_BYTES)) / maxFolderBytes;
  if (draw < chance) prune(path.dirname(file), maxFolderBytes);
}

export function prune(folder: string, maxBytes: number): void {
  const names = fs.readdirSync(folder).filter((name) => ENTRY_NAME.test(name));
  const entries = names.flatMap((name) => {
    const file = path.join(folder, name);
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    return stats ? { file, size: stats.size, used: stats.mtimeMs } : [];
  });
  let kept = 0;
  for (const { file, size } of entries.sort((first, second) => second.used - first.used)) {
    kept += Math.max(size, LEAST_ENTRY_BYTES);
    if (kept > maxBytes) removeEntry(file);
  }
}
