/** `capture.json`: every kernel that the program launched, recorded or not. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { badInput, messageOf } from '../../support/errors.js';
import { readInput, writeOutput } from '../../support/files.js';

const SUMMARY_FILE = 'capture.json';
const HEAD = { format: 'splice-capture', version: 1 } as const;

const count = z.number().min(0);
const kernelSchema = z.object({
  name: z.string(),
  launches: count,
  /** Of all those launches together. */
  threads: count,
  folders: z.array(z.string()),
  /** Why launches that were wanted are missing, and what a recorded one may lack. */
  notes: z.array(z.string()),
});
const schema = z.object({
  format: z.literal(HEAD.format),
  version: z.literal(HEAD.version, 'a later splice may have written it'),
  kernels: z.array(kernelSchema),
  graphLaunches: count,
});

export type KernelSummary = z.infer<typeof kernelSchema>;
export type CaptureSummary = Omit<z.infer<typeof schema>, keyof typeof HEAD>;

export function writeSummary(folder: string, summary: CaptureSummary): void {
  const text = JSON.stringify({ ...HEAD, ...summary }, null, 2);
  writeOutput(path.join(folder, SUMMARY_FILE), `${text}\n`);
}

/** Undefined for a folder of launches that `capture` did not write. */
export function readSummary(folder: string): CaptureSummary | undefined {
  const file = path.join(folder, SUMMARY_FILE);
  if (!fs.existsSync(file)) return undefined;
  const text = new TextDecoder().decode(readInput(file));
  try {
    return schema.parse(JSON.parse(text));
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw badInput('bad-capture', `not the summary of a capture: ${cause}`, { location: { file } });
  }
}
