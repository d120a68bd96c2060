/** The lines that say which words of the argument block are pointers and handles. */
import type {
  Allocation,
  Image,
  ImageArgument,
  Launch,
  PointerArgument,
  Sampler,
} from '../../emulator/machine/launch.js';
import { ARGS_FILE, imageBytes, LAUNCH_LIMITS, TEXEL_FORMATS } from './format.js';
import type { Manifest, ManifestLine } from './manifest-line.js';
import { allocationNumber } from './read-allocations.js';

const WORD_BYTES = 8;
const ADDRESS_MODES = ['clamp', 'border', 'wrap', 'mirror'] as const;

export function readArguments(
  manifest: Manifest,
  argumentBytes: number,
  allocations: readonly Allocation[],
): Pick<Launch, 'pointers' | 'images'> {
  const words = new ArgumentWords(argumentBytes);
  const pointers = manifest
    .all('pointer')
    .map((line) => parsePointer(line, words.claim(line), allocations));

  const handles = new Map<number, ImageArgument>();
  for (const line of manifest.all('texture', 'surface')) {
    const argumentOffset = words.claim(line);
    line.end();
    const kind = line.tag === 'texture' ? 'texture' : 'surface';
    handles.set(argumentOffset, { argumentOffset, kind });
  }
  for (const line of manifest.all('image')) {
    const handle = handleOf(line, handles, 'image');
    handles.set(handle.argumentOffset, { ...handle, image: parseImage(line, allocations) });
  }
  for (const line of manifest.all('sampler')) {
    const handle = handleOf(line, handles, 'sampler');
    if (handle.kind === 'surface') throw line.error('a surface has no sampler');
    handles.set(handle.argumentOffset, { ...handle, sampler: parseSampler(line) });
  }
  return { pointers, images: [...handles.values()] };
}

/** Keeps two lines from filling in the same bytes. */
class ArgumentWords {
  private readonly owners: (ManifestLine | undefined)[] = [];

  constructor(private readonly size: number) {}

  claim(line: ManifestLine): number {
    const offset = argumentOffsetOf(line);
    if (offset + WORD_BYTES > this.size) {
      throw line.error(
        `a ${line.tag} at byte ${offset} does not fit in the ${this.size} bytes of ${ARGS_FILE}`,
      );
    }
    for (let byte = offset; byte < offset + WORD_BYTES; byte++) {
      const owner = this.owners[byte];
      if (owner) throw line.error(`byte ${byte} of the arguments is already a ${owner.tag}`, owner);
      this.owners[byte] = line;
    }
    return offset;
  }
}

function argumentOffsetOf(line: ManifestLine): number {
  return line.integer('the argument offset', 0, LAUNCH_LIMITS.argumentBytes);
}

function parsePointer(
  line: ManifestLine,
  argumentOffset: number,
  allocations: readonly Allocation[],
): PointerArgument {
  const allocation = allocationNumber(line, allocations.length);
  // A pointer just past the end is an ordinary way to give a buffer's end.
  const size = allocations[allocation].bytes.length;
  const offset = line.integer(`the offset in allocation ${allocation}`, 0, size);
  line.end();
  return { argumentOffset, allocation, offset };
}

function handleOf(
  line: ManifestLine,
  handles: ReadonlyMap<number, ImageArgument>,
  part: 'image' | 'sampler',
): ImageArgument {
  const offset = argumentOffsetOf(line);
  const handle = handles.get(offset);
  if (!handle) throw line.error(`no texture or surface line has the argument offset ${offset}`);
  if (handle[part]) throw line.error(`the ${handle.kind} at ${offset} already has its ${part}`);
  return handle;
}

function parseImage(line: ManifestLine, allocations: readonly Allocation[]): Image {
  const image: Image = {
    allocation: allocationNumber(line, allocations.length),
    width: line.integer('the width', 1, LAUNCH_LIMITS.imageSide),
    height: line.integer('the height', 1, LAUNCH_LIMITS.imageSide),
    channels: Number(line.choice('the number of channels', ['1', '2', '4'])) as Image['channels'],
    format: line.choice('the format', TEXEL_FORMATS),
  };
  line.end();
  const size = allocations[image.allocation].bytes.length;
  if (size === imageBytes(image)) return image;
  throw line.error(
    `this image takes ${imageBytes(image)} bytes, but allocation ${image.allocation} has ${size}`,
  );
}

function parseSampler(line: ManifestLine): Sampler {
  const filter = line.choice('the filter', ['point', 'linear']);
  const modeX = line.choice('the address mode for x', ADDRESS_MODES);
  const modeY = line.choice('the address mode for y', ADDRESS_MODES);
  const unit = line.choice('the unit of coordinates', ['texels', 'normalized']);
  line.end();
  return { filter, addressModes: [modeX, modeY], normalizedCoordinates: unit === 'normalized' };
}
