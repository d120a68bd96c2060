import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import v8 from 'node:v8';
import envPaths from 'env-paths';
import { markUsed, pruneAfterWriting } from './cache-folder.js';
import { writeOutput } from './files.js';
import { remembered } from './lazy.js';
import { ownCodeFingerprint } from './own-code.js';

export type Content = string | Uint8Array;

/** For each kind of entry. */
export const MAX_KIND_BYTES = 2 ** 28;

const DIGEST_LENGTH = 64;

/** By file. Targets are built side by side, and two of one processor often have the same code. */
const inProgress = new Map<string, Promise<Uint8Array>>();

export function cacheFolder(): string {
  return process.env.SPLICE_CACHE || envPaths('ptx-splice', { suffix: '' }).cache;
}

export function sha256(content: Content): string {
  return createHash('sha256').update(content).digest('hex');
}

/** Of plain data, which may hold maps, sets and large arrays of bytes. */
export function digestOf(data: unknown): string {
  return sha256(JSON.stringify(withDigests(data)));
}

function withDigests(value: unknown): unknown {
  // JSON would write NaN and both infinities as null, and -0 as 0.
  if (typeof value === 'number' && !Number.isFinite(value)) return { number: String(value) };
  if (Object.is(value, -0)) return { number: '-0' };
  if (typeof value !== 'object' || !value) return value;
  if (value instanceof Uint8Array) return sha256(value);
  if (Array.isArray(value)) return value.map(withDigests);
  if (value instanceof Map || value instanceof Set) return [...value].map(withDigests);
  return [Object.keys(value), Object.values(value).map(withDigests)];
}

/**
 * Returns what `produce` gave before for the same inputs, else calls it. `inputs` must hold
 * everything that the result depends on, the tool's version included.
 */
export async function cached(
  kind: string,
  inputs: readonly Content[],
  produce: () => Promise<Uint8Array>,
): Promise<Uint8Array> {
  const file = entryFile(kind, inputs);
  const write = async (): Promise<Uint8Array> => writeEntry(file, await produce());
  return (
    readEntry(file) ??
    remembered(inProgress, file, () => write().finally(() => inProgress.delete(file)))
  );
}

/** The same for plain data that splice itself computes. Its own code is part of the key. */
export function cachedData<T>(kind: string, inputs: readonly Content[], compute: () => T): T {
  const file = entryFile(kind, [ownCodeFingerprint(), ...inputs]);
  return v8.deserialize(readEntry(file) ?? writeEntry(file, v8.serialize(compute()))) as T;
}

export async function cachedDataAsync<T>(
  kind: string,
  inputs: readonly Content[],
  compute: () => Promise<T>,
): Promise<T> {
  const produce = async (): Promise<Uint8Array> => v8.serialize(await compute());
  return v8.deserialize(await cached(kind, [ownCodeFingerprint(), ...inputs], produce)) as T;
}

function entryFile(kind: string, inputs: readonly Content[]): string {
  return path.join(cacheFolder(), kind, sha256(inputs.map(sha256).join()));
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
  if (entry.toString('latin1', 0, DIGEST_LENGTH) !== sha256(content)) return undefined;
  markUsed(file);
  return content;
}

function writeEntry(file: string, content: Uint8Array): Uint8Array {
  try {
    writeOutput(file, Buffer.concat([Buffer.from(sha256(content)), content]));
    pruneAfterWriting(file, content.length, MAX_KIND_BYTES);
  } catch {
    // A read-only or full cache only costs time.
  }
  return content;
}
