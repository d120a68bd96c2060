import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { badInput, messageOf } from '../support/errors.js';
import { readInput } from '../support/files.js';

export const INDEX_FILE = 'index.json';
export const INDEX_VERSION = 1;

const indexedModule = z.object({
  /** A bare name: a later extraction deletes by it, so it must not lead out of the folder. */
  file: z.string().regex(/^[\w-][\w.-]*\.ptx$/),
  bytes: z.number(),
  sha256: z.string(),
  fnv1a64: z.string(),
  entries: z.array(z.string()),
});

const moduleIndex = z.object({
  version: z.literal(INDEX_VERSION),
  /** The library's file name. */
  source: z.string(),
  modules: z.array(indexedModule),
});

export type IndexedModule = z.infer<typeof indexedModule>;
export type ModuleIndex = z.infer<typeof moduleIndex>;

/** The index that an earlier extraction left in a folder, if there is one. */
export function readIndex(folder: string): ModuleIndex | undefined {
  const file = path.join(folder, INDEX_FILE);
  if (!fs.existsSync(file)) return undefined;
  const text = readInput(file).toString();
  try {
    return moduleIndex.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? 'its fields differ' : messageOf(error);
    throw badInput('output-in-use', `this is not a version ${INDEX_VERSION} index: ${cause}`, {
      location: { file },
      hint: 'Extracting here would overwrite it. Move it away, or choose another --out.',
    });
  }
}
