import path from 'node:path';
import type { Allocation, ImageArgument, Launch } from '../../emulator/machine/launch.js';
import { writeOutput } from '../../support/files.js';
import {
  allocationFile,
  ARGS_FILE,
  FORMAT_VERSION,
  MANIFEST_FILE,
  variableFile,
} from './format.js';

type Fields = readonly (string | number)[];
type NamedContent = [name: string, content: string | Uint8Array];

/** Other files in the folder stay. */
export function writeLaunchFolder(folder: string, launch: Launch): void {
  for (const [name, content] of launchFiles(launch)) writeOutput(path.join(folder, name), content);
}

/** The manifest comes last, so a new folder is whole once it has one. */
export function launchFiles(launch: Launch): NamedContent[] {
  const { args, allocations, variables = [] } = launch;
  return [
    [ARGS_FILE, args],
    ...allocations.map(({ bytes }, number): NamedContent => [allocationFile(number), bytes]),
    ...variables.map(({ bytes }, number): NamedContent => [variableFile(number), bytes]),
    [MANIFEST_FILE, formatManifest(launch)],
  ];
}

/** Writes `alloc-N.bin`, as a launch's result. */
export function writeAllocations(folder: string, contents: readonly Uint8Array[]): void {
  contents.forEach((bytes, number) =>
    writeOutput(path.join(folder, allocationFile(number)), bytes),
  );
}

function formatManifest(launch: Launch): string {
  const lines: Fields[] = [
    ['version', FORMAT_VERSION],
    ['kernel', launch.kernel],
    ['launch', ...launch.grid, ...launch.block, launch.dynamicSharedBytes],
    ...(launch.inferred ? [['inferred']] : []),
    ['args', launch.args.length],
    ...launch.allocations.flatMap(allocationLines),
    ...launch.pointers.map(({ argumentOffset, allocation, offset }) => {
      return ['pointer', argumentOffset, allocation, offset];
    }),
    ...launch.images.flatMap(handleLines),
    ...(launch.variables ?? []).map(({ name, bytes }, number) => {
      return ['variable', number, name, bytes.length];
    }),
  ];
  return lines.map((fields) => `${fields.join(' ')}\n`).join('');
}

function allocationLines({ name, base, bytes }: Allocation, number: number): Fields[] {
  const lines: Fields[] = [['alloc', number, `0x${base.toString(16)}`, bytes.length]];
  // A name is only a label, so it gives way where it would end the line or start a comment.
  const label = name?.replaceAll(/[\s#]+/g, ' ').trim();
  if (label) lines.push(['name', number, label]);
  return lines;
}

function handleLines({ kind, argumentOffset, image, sampler }: ImageArgument): Fields[] {
  const lines: Fields[] = [[kind, argumentOffset]];
  if (image) {
    const { allocation, width, height, channels, format } = image;
    lines.push(['image', argumentOffset, allocation, width, height, channels, format]);
  }
  if (sampler && kind === 'texture') {
    const unit = sampler.normalizedCoordinates ? 'normalized' : 'texels';
    lines.push(['sampler', argumentOffset, sampler.filter, ...sampler.addressModes, unit]);
  }
  return lines;
}
