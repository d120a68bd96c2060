import fs from 'node:fs';
import path from 'node:path';
import { onTestFinished, vi } from 'vitest';
import { requireLlvm } from '../../support/llvm.js';
import { temporaryProject } from './cli.js';

// `splice setup` may have put LLVM into the usual cache, where an empty one would not find it.
const llvm = await requireLlvm();

/** Gives the current test an empty cache. */
export function ownCache() {
  const folder = temporaryProject();
  vi.stubEnv('SPLICE_CACHE', folder);
  vi.stubEnv('SPLICE_LLVM', llvm.folder);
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
