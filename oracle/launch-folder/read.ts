import path from 'node:path';
import { volume, type Dim3, type Launch } from '../../emulator/machine/launch.js';
import { readInput } from '../../support/files.js';
import { ARGS_FILE, FORMAT_VERSION, LAUNCH_LIMITS, MANIFEST_FILE } from './format.js';
import { importImageDumps } from './image-dumps.js';
import { Manifest, type ManifestLine } from './manifest-line.js';
import { readAllocations } from './read-allocations.js';
import { readArguments } from './read-arguments.js';
import { readSizedFile, type ReadContents } from './sized-file.js';
import { readVariables } from './read-variables.js';

/** Loads a folder in d4r's replay format, with any of d4r's image dumps that lie in it. */
export function readLaunchFolder(folder: string, read: ReadContents = readSizedFile): Launch {
  const manifest = new Manifest(path.join(folder, MANIFEST_FILE));
  checkVersion(manifest.optional('version'));
  const kernel = kernelOf(manifest);
  const shape = parseShape(manifest.required('launch', 'GX GY GZ BX BY BZ SHARED_BYTES'));
  const args = readArgs(path.join(folder, ARGS_FILE), manifest.optional('args'));
  const allocations = readAllocations(manifest, read);
  const words = readArguments(manifest, args.length, allocations);
  const variables = readVariables(manifest);
  const origin = manifest.optional('inferred') && { inferred: true };
  const launch = { kernel, ...shape, args, allocations, ...words, ...origin };
  return importImageDumps(variables.length > 0 ? { ...launch, variables } : launch, folder);
}

function checkVersion(line: ManifestLine | undefined): void {
  if (!line) return;
  const version = line.integer('the version', 1, Number.MAX_SAFE_INTEGER);
  line.end();
  if (version > FORMAT_VERSION) {
    throw line.error(`this splice reads version ${FORMAT_VERSION} of the format, not ${version}`);
  }
}

export function kernelOf(manifest: Manifest): string {
  const line = manifest.required('kernel', 'NAME');
  const name = line.word('the name');
  line.end();
  return name;
}

function parseShape(line: ManifestLine): Pick<Launch, 'grid' | 'block' | 'dynamicSharedBytes'> {
  const threads = LAUNCH_LIMITS.threadsPerBlock;
  const grid = parseDim3(line, 'grid', LAUNCH_LIMITS.grid);
  const block = parseDim3(line, 'block', [threads, threads, threads]);
  const sharedLimit = LAUNCH_LIMITS.dynamicSharedBytes;
  const dynamicSharedBytes = line.integer('the size of dynamic shared memory', 0, sharedLimit);
  line.end();
  if (volume(block) > threads) {
    throw line.error(`the block has ${volume(block)} threads; the limit is ${threads}`);
  }
  return { grid, block, dynamicSharedBytes };
}

function parseDim3(line: ManifestLine, what: string, [x, y, z]: Dim3): Dim3 {
  return [
    line.integer(`the ${what}'s x`, 1, x),
    line.integer(`the ${what}'s y`, 1, y),
    line.integer(`the ${what}'s z`, 1, z),
  ];
}

function readArgs(file: string, line: ManifestLine | undefined): Uint8Array {
  if (!line) return readInput(file, LAUNCH_LIMITS.argumentBytes);
  const size = line.integer('the size', 0, LAUNCH_LIMITS.argumentBytes);
  line.end();
  return readSizedFile(file, size, line.location);
}
