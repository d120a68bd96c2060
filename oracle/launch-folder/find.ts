import fs from 'node:fs';
import path from 'node:path';
import type { Launch } from '../../emulator/machine/launch.js';
import { MANIFEST_FILE } from './format.js';
import { Manifest } from './manifest-line.js';
import { kernelOf, readLaunchFolder } from './read.js';

export interface FoundLaunch {
  readonly folder: string;
  readonly launch: Launch;
}

function manifestOf(folder: string): string {
  return path.join(folder, MANIFEST_FILE);
}

/** In the order of their names. A launch folder itself holds none. */
export function launchFoldersIn(folder: string): string[] {
  const isLaunch = (each: string): boolean => fs.existsSync(manifestOf(each));
  if (isLaunch(folder) || !fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  return fs
    .readdirSync(folder)
    .sort()
    .map((name) => path.join(folder, name))
    .filter(isLaunch);
}

/**
 * A launch folder, whatever its kernel. Of a folder that holds launch folders, as a capture's does,
 * those of these kernels, in the order of their names.
 */
export function findLaunchFolders(folder: string, kernels?: readonly string[]): string[] {
  const inner = launchFoldersIn(folder);
  const isWanted = (each: string): boolean =>
    kernels?.includes(kernelOf(new Manifest(manifestOf(each)))) ?? true;
  return inner.length > 0 ? inner.filter(isWanted) : [folder];
}

export function findLaunches(folder: string, kernels?: readonly string[]): FoundLaunch[] {
  const folders = findLaunchFolders(folder, kernels);
  return folders.map((each) => ({ folder: each, launch: readLaunchFolder(each) }));
}
