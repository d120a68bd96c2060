/** The folder for `D4R_ZLUDA_NATIVE_DIR`. */
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { sha256 } from '../../support/cache.js';
import { badInput } from '../../support/errors.js';
import { fileError, refuseCaseTwins } from '../../support/files.js';
import { admit } from './admit.js';
import { readBuilds, type Build } from './read-builds.js';
import { replaceFolder } from './replace-folder.js';

export interface PackageOptions {
  readonly acceptPartial?: boolean;
}

export interface PackagedKernel {
  readonly target: string;
  readonly entry: string;
  /** Inside the folder, with forward slashes. */
  readonly file: string;
  readonly sha256: string;
  /** The FNV-1a hashes of the modules that it was checked against. */
  readonly originals: string[];
  /** What its verdicts left out. */
  readonly partial: string[];
  /** The arithmetic that it was checked under, such as `wmma on gfx1100`. */
  readonly numerics: string[];
  /** Set if a check ran a launch that was inferred from the PTX, which the program may never make. */
  readonly inferredLaunch?: true;
}

export const KERNEL_LIST = 'd4r-kernels.txt';
const INDEX_FILE = 'splice-package.json';
const INDEX_HEAD = { format: 'splice-package', version: 1 } as const;

const indexSchema = z.object({ format: z.literal(INDEX_HEAD.format), files: z.array(z.string()) });

/** Makes `folder` hold exactly these builds. Nothing is written unless all of them may ship. */
export async function packageBuilds(
  sources: readonly string[],
  folder: string,
  { acceptPartial = false }: PackageOptions = {},
): Promise<PackagedKernel[]> {
  const files = new Map<string, string | Uint8Array>();
  const byFile = new Map<string, PackagedKernel>();
  for (const build of sources.flatMap(readBuilds)) {
    const bytes = admit(build, acceptPartial);
    files.set(addKernel(byFile, build, sha256(bytes)), bytes);
  }
  refuseCaseTwins(files.keys());
  const kernels = [...byFile.values()];
  for (const target of new Set(kernels.map((kernel) => kernel.target))) {
    const ofTarget = kernels.filter((kernel) => kernel.target === target);
    files.set(`${target}/${KERNEL_LIST}`, kernelList(ofTarget));
  }
  const index = { ...INDEX_HEAD, files: [...files.keys()], kernels };
  files.set(INDEX_FILE, `${JSON.stringify(index, undefined, 2)}\n`);

  // Swapping a link would leave the game with the folder behind it.
  const destination = fs.existsSync(folder) ? fs.realpathSync(folder) : folder;
  refuseForeignFiles(destination);
  await replaceFolder(destination, files);
  return kernels;
}

/** Returns its file. Versions of a module may share one if they give the same code object. */
function addKernel(byFile: Map<string, PackagedKernel>, build: Build, hash: string): string {
  const { target, entry, module, check } = build.report;
  const file = `${target}/${entry}.hsaco`;
  const earlier = byFile.get(file);
  if (earlier && earlier.sha256 !== hash) {
    throw badInput('conflicting-builds', `another build of ${entry} for ${target} came first`, {
      location: { file: build.reportFile },
      hint: 'ZLUDA finds an override by the name alone, so a folder holds one code object for it.',
    });
  }
  const originals = [...new Set([...(earlier?.originals ?? []), module.fnv1a64])];
  const inexact = check?.verdict === 'bit-exact' ? [] : ['a variant, within its tolerance'];
  const partial = [
    ...new Set([...(earlier?.partial ?? []), ...(check?.partial ?? []), ...inexact]),
  ];
  const numerics = [...new Set([...(earlier?.numerics ?? []), check?.numerics ?? []].flat())];
  const kernel = { target, entry, file, sha256: hash, originals, partial, numerics };
  const isInferred = earlier?.inferredLaunch ?? check?.runs.some(({ inferred }) => inferred);
  byFile.set(file, isInferred ? { ...kernel, inferredLaunch: true } : kernel);
  return file;
}

export function kernelList(
  kernels: readonly Pick<PackagedKernel, 'entry' | 'originals'>[],
): string {
  const lines = kernels.flatMap(({ entry, originals }) =>
    originals.map((hash) => `${entry} ${hash}`),
  );
  const header =
    '# Written by splice: each kernel, and the FNV-1a 64 of a module that it replaces.';
  return [header, ...lines.sort(), ''].join('\n');
}

/** The folder is replaced whole, so all that it holds must be from an earlier package. */
function refuseForeignFiles(folder: string): void {
  if (!fs.existsSync(folder)) return;
  const own = new Set(filesOfEarlierPackage(folder));
  const foreign = firstForeignFile(folder, '', own);
  if (foreign === undefined) return;
  throw badInput('foreign-folder', `this holds ${foreign}, which splice did not put there`, {
    location: { file: folder },
    hint: "The folder would be replaced whole. Use a new one, and copy from it if you want to mix in d4r's kernels.",
  });
}

function filesOfEarlierPackage(folder: string): string[] {
  try {
    const text = fs.readFileSync(path.join(folder, INDEX_FILE), 'utf8');
    return [INDEX_FILE, ...indexSchema.parse(JSON.parse(text)).files];
  } catch {
    return [];
  }
}

function firstForeignFile(folder: string, prefix: string, own: Set<string>): string | undefined {
  let entries: fs.Dirent[];
  try {
    entries = fs.readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    throw fileError('write', folder, error);
  }
  for (const entry of entries) {
    const name = prefix + entry.name;
    if (!entry.isDirectory() && !own.has(name)) return name;
    const below =
      entry.isDirectory() && firstForeignFile(path.join(folder, entry.name), `${name}/`, own);
    if (below) return below;
  }
  return undefined;
}
