/** d4r's replay folders hold no texels, but its launch dumps do. Those files can be copied in. */
import fs from 'node:fs';
import path from 'node:path';
import {
  defaultBase,
  type Allocation,
  type Image,
  type ImageArgument,
  type Launch,
  type TexelFormat,
} from '../../emulator/machine/launch.js';
import { badInput, type SpliceError } from '../../support/errors.js';
import { reading } from '../../support/files.js';
import { arrayFormatOf, imageBytes, LAUNCH_LIMITS, TEXEL_FORMATS } from './format.js';
import { readSizedFile } from './sized-file.js';

const DUMP_NAME =
  /^launch-(?<launch>\d+)-(?<kernel>.+)-arg(?<offset>\d+)-(?<kind>texture|surface)-(?<width>\d+)x(?<height>\d+)x(?<channels>\d+)-fmt(?<format>\d+)\.bin$/;
const REPLAY_FOLDER_NAME = /^replay-(\d+)-/;

const FORMATS: Readonly<Record<number, TexelFormat>> = Object.fromEntries(
  TEXEL_FORMATS.flatMap((format) =>
    [1, 2, 4].map((channels) => [arrayFormatOf(format, channels), format]),
  ),
);

interface Dump {
  readonly file: string;
  /** The named parts of `DUMP_NAME`. */
  readonly fields: Readonly<Record<string, string>>;
}

/** Gives each handle that has no image the one that d4r dumped for it, if `folder` holds it. */
export function importImageDumps(launch: Launch, folder: string): Launch {
  const dumps = listDumps(folder).filter(({ fields }) => fields.kernel === launch.kernel);
  const allocations = [...launch.allocations];
  const images = launch.images.map((handle) => {
    const dump = handle.image ? undefined : dumpFor(handle, dumps, folder);
    if (!dump) return handle;
    const image = describeImage(dump, allocations);
    const texels = readSizedFile(dump.file, imageBytes(image));
    // The dump is the state after the launch. A surface that began with it would look right
    // even if the kernel stored nothing.
    if (handle.kind === 'surface') texels.fill(0);
    const name = `${handle.kind} at argument ${handle.argumentOffset}`;
    allocations.push({ name, base: freeBase(allocations, texels.length), bytes: texels });
    return { ...handle, image };
  });
  return { ...launch, allocations, images };
}

function listDumps(folder: string): Dump[] {
  return reading(folder, () => fs.readdirSync(folder)).flatMap((name) => {
    const fields = DUMP_NAME.exec(name)?.groups;
    return fields ? [{ file: path.join(folder, name), fields }] : [];
  });
}

/** Among dumps of several launches, the number in a replay folder's name decides. */
function dumpFor(handle: ImageArgument, dumps: readonly Dump[], folder: string): Dump | undefined {
  const candidates = dumps.filter(
    ({ fields }) => fields.kind === handle.kind && Number(fields.offset) === handle.argumentOffset,
  );
  if (candidates.length <= 1) return candidates[0];
  const launchNumber = Number(REPLAY_FOLDER_NAME.exec(path.basename(path.resolve(folder)))?.[1]);
  const ofThisLaunch = candidates.filter(({ fields }) => Number(fields.launch) === launchNumber);
  if (ofThisLaunch.length === 1) return ofThisLaunch[0];
  const [location, ...related] = candidates.map(({ file }) => ({ file }));
  const message = `${candidates.length} dumps fit the ${handle.kind} at argument ${handle.argumentOffset}`;
  throw badInput('bad-image-dump', message, {
    location,
    related,
    hint: 'Keep only the dumps of this launch in its folder.',
  });
}

function describeImage({ file, fields }: Dump, allocations: readonly Allocation[]): Image {
  const error = (message: string): SpliceError =>
    badInput('bad-image-dump', message, { location: { file } });
  const [width, height, channels] = [fields.width, fields.height, fields.channels].map(Number);
  const format = FORMATS[Number(fields.format)] as TexelFormat | undefined;
  if (!format) {
    throw error(`array format ${fields.format} is none of ${Object.keys(FORMATS).join(', ')}`);
  }
  if (channels !== 1 && channels !== 2 && channels !== 4) {
    throw error(`an image has 1, 2 or 4 channels, not ${channels}`);
  }
  if (Math.min(width, height) < 1 || Math.max(width, height) > LAUNCH_LIMITS.imageSide) {
    throw error(`an image's width and height are from 1 to ${LAUNCH_LIMITS.imageSide}`);
  }
  const image: Image = { allocation: allocations.length, width, height, channels, format };
  const total = allocations.reduce((sum, { bytes }) => sum + bytes.length, imageBytes(image));
  if (allocations.length >= LAUNCH_LIMITS.allocations || total > LAUNCH_LIMITS.allocatedBytes) {
    const limit = `${LAUNCH_LIMITS.allocations} allocations or ${LAUNCH_LIMITS.allocatedBytes} bytes`;
    throw error(`with this image the launch has more than ${limit}`);
  }
  return image;
}

/** Searches downwards, since the captured allocations may lie anywhere. */
export function freeBase(allocations: readonly Allocation[], size: number): number {
  const isTaken = (start: number): boolean =>
    allocations.some(({ base, bytes }) => start <= base + bytes.length && base <= start + size);
  let slot = allocations.length;
  while (isTaken(defaultBase(slot))) slot--;
  return defaultBase(slot);
}
