import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import envPaths from 'env-paths';
import { writeOutput } from './files.js';

type Content = string | Uint8Array;

export function cacheFolder(): string {
  return process.env.SPLICE_CACHE || envPaths('ptx-splice', { suffix: '' }).cache;
}

export function sha256(content: Content): string {
  return createHash('sha256').update(content).digest('hex');
}

const DIGEST_LENGTH = 64;

/**
 * Returns what `produce` gave before for the same inputs, else calls it. `inputs` must hold
 * everything that the result depends on, the tool's version included.
 */
export async function cached(
  kind: string,
  inputs: readonly Content[],
  produce: () => Promise<Uint8Array>,
): Promise<Uint8Array> {
  const file = path.join(cacheFolder(), kind, sha256(inputs.map(sha256).join()));
  const stored = readEntry(file);
  if (stored) return stored;

  const content = await produce();
  try {
    writeOutput(file, Buffer.concat([Buffer.from(sha256(content)), content]));
  } catch {
    // A read-only or full cache only costs time.
  }
  return content;
}

/** An entry starts with its own digest, so that a damaged one is made again instead of trusted. */
function readEntry(file: string): Uint8Array | undefined {
  let entry: Buffer;
  try {
    entry = fs.readFileSync(file);
  } catch {
    return undefined;
  }
  const content = entry.subarray(DIGEST_LENGTH);
  return entry.toString('latin1', 0, DIGEST_LENGTH) === sha256(content) ? content : undefined;
}
