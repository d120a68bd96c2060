/** Runs launches on a card through the CUDA driver API. */
import { isDeepStrictEqual } from 'node:util';
import type { Image, Launch } from '../../emulator/machine/launch.js';
import { cannotRun } from '../../support/errors.js';
import { CardImage } from './cuda-driver-image.js';
import type { CardModule } from './cuda-driver-module.js';
import { Card, CardBuffer, type CardDescription } from './cuda-driver-session.js';

export { Card, type CardBuffer, type CardDescription, type CardModule };

/** Opens a card for the time that `use` takes. */
export async function withCard<T>(
  use: (card: Card) => T | Promise<T>,
  library?: string,
): Promise<T> {
  const card = await Card.open(library);
  try {
    return await use(card);
  } finally {
    card.close();
  }
}

/** Uploads the launch, runs it and returns its allocations. It leaves nothing on the card. */
export function runOnCard(card: Card, module: CardModule, launch: Launch): Uint8Array[] {
  const images = imagesByAllocation(launch);
  const memories: (CardBuffer | CardImage)[] = [];
  try {
    launch.allocations.forEach(({ bytes }, number) => {
      const image = images.get(number);
      memories.push(image ? card.allocateImage(image) : card.allocate(bytes.length));
      memories[number].upload(bytes);
    });
    for (const { name, bytes } of launch.variables ?? []) module.setVariable(name, bytes);
    module.launch({ ...launch, args: fillArguments(launch, memories) });
    return memories.map((memory) => memory.download());
  } finally {
    for (const memory of memories) memory.free();
  }
}

/** A card keeps an image in an array of one shape, which pointers cannot reach. */
function imagesByAllocation({ images }: Launch): Map<number, Image> {
  const byAllocation = new Map<number, Image>();
  for (const { image } of images) {
    if (!image) continue;
    if (!isDeepStrictEqual(byAllocation.get(image.allocation) ?? image, image)) {
      const message = `on a card, allocation ${image.allocation} cannot be two different images`;
      throw cannotRun('aliased-image', message);
    }
    byAllocation.set(image.allocation, image);
  }
  return byAllocation;
}

function fillArguments(launch: Launch, memories: readonly (CardBuffer | CardImage)[]): Buffer {
  const args = Buffer.from(launch.args);
  for (const { argumentOffset, allocation, offset } of launch.pointers) {
    const buffer = memories[allocation];
    if (!(buffer instanceof CardBuffer)) {
      const message = `on a card, allocation ${allocation} cannot be both an image and a buffer`;
      throw cannotRun('aliased-image', message);
    }
    args.writeBigUInt64LE(buffer.address + BigInt(offset), argumentOffset);
  }
  for (const { argumentOffset, kind, image, sampler } of launch.images) {
    const array = image && memories[image.allocation];
    if (!(array instanceof CardImage)) {
      throw cannotRun('no-texels', `the ${kind} at argument ${argumentOffset} has no texels`, {
        hint: "Add an image line to the manifest, or copy d4r's dump of it into the launch folder.",
      });
    }
    const handle = kind === 'texture' ? array.createTexture(sampler) : array.createSurface();
    args.writeBigUInt64LE(handle, argumentOffset);
  }
  return args;
}
