/** Reads what `splice check --out` wrote. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { MODULE_FILE } from '../../splicer/zluda/job.js';
import { badInput, messageOf } from '../../support/errors.js';
import { fileError, readInput } from '../../support/files.js';
import { REPORT_FILE, REPORT_FORMAT, REPORT_VERSION } from '../report.js';

const MAX_REPORT_BYTES = 2 ** 28;
/** Recipe, entry and target. */
const MAX_DEPTH = 3;

const diagnostics = z.array(z.object({ code: z.string(), message: z.string() }));
const withProblems = z.object({ problems: diagnostics });

const shardSchema = z
  .object({
    index: z.int().min(1),
    count: z.int().min(1),
    identity: z.object({ settings: z.string(), launches: z.string() }),
  })
  .refine(({ index, count }) => index <= count, 'is not one of the shards');

/** The target and the entry become names of files, so neither may hold a path. */
const reportSchema = z.object({
  format: z.literal(REPORT_FORMAT),
  version: z.literal(REPORT_VERSION, 'a later splice may have written it'),
  recipe: z.string(),
  target: z.string().regex(/^gfx\d+(-fp8)?$/),
  entry: z.string().regex(/^[\w$%]+$/),
  module: z.object({
    name: z.string(),
    sha256: z.string(),
    fnv1a64: z.string().regex(/^[0-9a-f]{16}$/),
    standIn: z.boolean(),
    lacksPtx: z.boolean().optional(),
  }),
  replacement: z.object({ kernelCount: z.number() }).optional(),
  variant: z.object({ tolerance: z.object({}).optional() }).optional(),
  costs: withProblems.optional(),
  build: z.object({ module: z.object({ sha256: z.string() }).optional() }).optional(),
  check: z
    .object({
      verdict: z.string(),
      numerics: z.string().optional(),
      runs: z.array(withProblems.extend({ inferred: z.boolean().optional() })).default([]),
      gaps: diagnostics.default([]),
      partial: z.array(z.string()),
      moduleChecked: z.boolean().optional(),
      shard: shardSchema.optional(),
      moduleGaps: diagnostics.default([]),
    })
    .optional(),
});

/** One target's folder. */
export interface Build {
  readonly reportFile: string;
  readonly moduleFile: string;
  readonly report: z.infer<typeof reportSchema>;
}

/** `folder` is one target's, or holds those of targets, kernels or recipes. */
export function readBuilds(folder: string): Build[] {
  const builds = buildsIn(folder);
  if (builds.length > 0) return builds;
  throw badInput('nothing-to-package', `there is no ${REPORT_FILE} in this folder or below`, {
    location: { file: folder },
    hint: 'Give the folder that `splice check --out` wrote.',
  });
}

/** The folder of one recipe gives that recipe alone, whatever other outputs are kept inside it. */
export function buildsIn(folder: string): Build[] {
  const ofTargets = homesIn(folder, 1);
  if (ofTargets.length === 0) return homesIn(folder, MAX_DEPTH).map(readBuild);
  const ofKernels = homesIn(folder, 2)
    .filter((home) => !ofTargets.includes(home))
    .map(readBuild)
    .filter(({ report }) => (report.replacement?.kernelCount ?? 1) > 1);
  return [...ofTargets.map(readBuild), ...ofKernels];
}

function homesIn(folder: string, depth: number): string[] {
  const own = fs.existsSync(path.join(folder, REPORT_FILE)) ? [folder] : [];
  const below = (depth > 0 ? namesIn(folder) : [])
    .map((name) => path.join(folder, name))
    .filter((inner) => fs.statSync(inner, { throwIfNoEntry: false })?.isDirectory());
  return [...own, ...below.flatMap((inner) => homesIn(inner, depth - 1))];
}

function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder).sort();
  } catch (error) {
    throw fileError('read', folder, error);
  }
}

function readBuild(home: string): Build {
  const reportFile = path.join(home, REPORT_FILE);
  const text = readInput(reportFile, MAX_REPORT_BYTES).toString();
  try {
    const report = reportSchema.parse(JSON.parse(text));
    return { reportFile, moduleFile: path.join(home, MODULE_FILE), report };
  } catch (error) {
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error);
    throw badInput('bad-report', `not a report of splice's: ${cause}`, {
      location: { file: reportFile },
    });
  }
}
