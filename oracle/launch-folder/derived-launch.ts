/** A launch folder of a derived launch has one more file, which says how to run and compare it. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { volume, type Launch } from '../../emulator/machine/launch.js';
import type { Disturbance } from '../../emulator/numerics/matrix/disturbance.js';
import { FLOAT_TYPES } from '../../ptx/analysis/data-flow.js';
import { badInput, messageOf } from '../../support/errors.js';
import { readInput, writeOutput } from '../../support/files.js';
import type { NanTypes } from '../compare/nans.js';
import { LAUNCH_LIMITS } from './format.js';
import { writeLaunchFolder } from './write.js';

export const DERIVED_FILE = 'derived.json';
const HEAD = { format: 'splice-derived-launch', version: 1 } as const;

export interface DerivedSettings {
  /** The launch that it came from, and what was changed. */
  readonly title: string;
  readonly disturbance?: Disturbance;
  readonly nanTypes: NanTypes;
}

export interface DerivedRun {
  readonly launch: Launch;
  readonly blocks: readonly number[];
  readonly derived: DerivedSettings;
}

const share = z.number().min(0).max(1);
const floatType = z.enum(FLOAT_TYPES);
const range = z.tuple([z.int().min(0), z.int().min(0)]);
const floatArea = z.object({ type: floatType, ranges: z.array(range).optional() });

const schema = z.object({
  format: z.literal(HEAD.format),
  version: z.literal(HEAD.version, 'a later splice may have written it'),
  title: z.string(),
  blocks: z.array(z.int().min(0)).min(1),
  disturbance: z.object({ seed: z.int(), rescaled: share, special: share }).optional(),
  nanTypes: z.object({
    stages: z.record(z.string(), z.array(floatType)),
    memory: z.record(z.string(), z.array(floatArea)),
  }),
});

export function writeDerivedLaunch(folder: string, { launch, blocks, derived }: DerivedRun): void {
  const text = JSON.stringify({ ...HEAD, ...derived, blocks });
  writeOutput(path.join(folder, DERIVED_FILE), `${text}\n`);
  writeLaunchFolder(folder, launch);
}

export function isDerivedLaunch(folder: string): boolean {
  return fs.existsSync(path.join(folder, DERIVED_FILE));
}

/** Undefined for an ordinary launch folder. */
export function readDerivedSettings(
  folder: string,
  { grid }: Launch,
): Omit<DerivedRun, 'launch'> | undefined {
  if (!isDerivedLaunch(folder)) return undefined;
  const file = path.join(folder, DERIVED_FILE);
  const text = new TextDecoder().decode(readInput(file, LAUNCH_LIMITS.manifestBytes));
  try {
    const { title, blocks, disturbance, nanTypes } = schema.parse(JSON.parse(text));
    if (blocks.some((block) => block >= volume(grid)))
      throw new Error('a block is not in the grid');
    return { blocks, derived: { title, disturbance, nanTypes } };
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw badInput('bad-launch', `not the settings of a derived launch: ${cause}`, {
      location: { file },
    });
  }
}
