import * as z from 'zod';
import { POINTER_BYTES, type Launch } from '../../emulator/machine/launch.js';
import { badInput } from '../../support/errors.js';
import { imageBytes } from '../launch-folder/format.js';

const MAX_LAUNCHES = 10_000;

const whole = z.int().min(0);
const bytes = z.instanceof(Uint8Array, { error: 'must be a Uint8Array' });

/** Recipes are run without a type check. */
const launchShape = z.object({
  grid: z.array(z.number()),
  block: z.array(z.number()),
  dynamicSharedBytes: whole,
  args: bytes,
  allocations: z.array(z.object({ base: whole, bytes })),
  pointers: z.array(z.object({ argumentOffset: whole, allocation: whole, offset: z.int() })),
  images: z.array(z.object({ argumentOffset: whole, kind: z.enum(['texture', 'surface']) })),
});

/** For launches that a recipe's code made. The reader of launch folders checks its own, by line. */
export function validateSequence(launches: Launch[], file: string): Launch[] {
  const refuse = (message: string): never => {
    throw badInput('bad-launch', `the recipe's launch ${message}`, { location: { file } });
  };
  if (launches.length > MAX_LAUNCHES) {
    refuse(`function made ${launches.length} launches; the limit is ${MAX_LAUNCHES}`);
  }
  launches.forEach((launch, index) => {
    const problem = findWrongField(launch) ?? findProblem(launch);
    if (problem !== undefined) refuse(launches.length > 1 ? `${index + 1} ${problem}` : problem);
  });
  return launches;
}

function findWrongField(launch: Launch): string | undefined {
  const issue = launchShape.safeParse(launch, { jitless: true }).error?.issues[0];
  return issue && `is not valid: ${z.core.toDotPath(issue.path) || 'the result'}: ${issue.message}`;
}

function findProblem({
  grid,
  block,
  args,
  allocations,
  pointers,
  images,
}: Launch): string | undefined {
  const extents = [...grid, ...block];
  if (extents.length !== 6 || !extents.every((extent) => Number.isInteger(extent) && extent > 0)) {
    return 'needs three positive integers for its grid, and three for its block';
  }
  for (const { argumentOffset } of [...pointers, ...images]) {
    if (argumentOffset >= 0 && argumentOffset + POINTER_BYTES <= args.length) continue;
    return `has a pointer or handle at offset ${argumentOffset}, outside its ${args.length} bytes of args`;
  }
  for (const { allocation } of [...pointers, ...images.flatMap(({ image }) => image ?? [])]) {
    if (!(allocation in allocations)) return `has no allocation ${allocation}`;
  }
  for (const { image } of images) {
    if (image && imageBytes(image) > allocations[image.allocation].bytes.length) {
      return `has an image that is larger than allocation ${image.allocation}`;
    }
  }
  const byBase = allocations.toSorted((first, second) => first.base - second.base);
  const overlaps = byBase.slice(1).some(({ base }, index) => {
    const previous = byBase[index];
    return base < previous.base + previous.bytes.length;
  });
  return overlaps ? 'has allocations that overlap' : undefined;
}
