import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { temporaryProject } from './cli.js';

/** Gives the current test an empty cache. */
export function ownCache() {
  const folder = temporaryProject();
  vi.stubEnv('SPLICE_CACHE', folder);
  onTestFinished(() => void vi.unstubAllEnvs());
  const entries = (kind: string) =>
    fs.readdirSync(path.join(folder, kind)).map((name) => path.join(folder, kind, name));
  return {
    folder,
    entries,
    /** Flips one bit in the middle of each entry. */
    damage(kind: string) {
      for (const file of entries(kind)) {
        const bytes = fs.readFileSync(file);
        bytes[Math.max(64, bytes.length >> 1)] ^= 1;
        fs.writeFileSync(file, bytes);
      }
    },
  };
}
