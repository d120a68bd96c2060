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

/**
 * A launch folder, whatever its kernel. Of a folder that holds launch folders, as a capture's does,
 * those of these kernels, in the order of their names.
 */
export function findLaunchFolders(folder: string, kernels?: readonly string[]): string[] {
  const manifestOf = (each: string): string => path.join(each, MANIFEST_FILE);
  const isLaunch = (each: string): boolean => fs.existsSync(manifestOf(each));
  const isParent =
    !isLaunch(folder) && fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory();
  const inner = isParent
    ? fs
        .readdirSync(folder)
        .sort()
        .map((name) => path.join(folder, name))
        .filter(isLaunch)
    : [];
  const isWanted = (each: string): boolean =>
    kernels?.includes(kernelOf(new Manifest(manifestOf(each)))) ?? true;
  return inner.length > 0 ? inner.filter(isWanted) : [folder];
}

export function findLaunches(folder: string, kernels?: readonly string[]): FoundLaunch[] {
  const folders = findLaunchFolders(folder, kernels);
  return folders.map((each) => ({ folder: each, launch: readLaunchFolder(each) }));
}
