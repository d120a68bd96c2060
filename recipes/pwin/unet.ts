/**
 * The whole U-Net, on the layers' own code objects. dec5 is shifted by 3, and the level above a
 * shift s by (2s + 4) mod 8. There is only gentle data, since harsh data would not outlast the
 * first layer.
 */
import type { Allocation, Launch } from '../../emulator/machine/launch.js';
import { Random } from '../../support/random.js';
import { encodeHalves } from '../shared/halves.js';
import { WINDOW, type Geometry } from '../shared/windows.js';
import { encodeWeights } from './encode.js';
import { gentle } from './gentle.js';
import { Allocator, checkLayerGeometry, layerLaunch } from './layer-launch.js';
import { LAYERS } from './layers.js';

const DEEPEST_LEVEL = 5;

/** The smallest field that one reflection extends to a window, and the only shift that fits above. */
const DEEPEST: Geometry = { width: 3, height: 3, shift: [3, 3] };

function geometryOf(level: number): Geometry {
  if (level === DEEPEST_LEVEL) return DEEPEST;
  const { width, height, shift } = geometryOf(level + 1);
  const above = (below: number): number => (2 * below + WINDOW / 2) % WINDOW;
  return { width: 2 * width, height: 2 * height, shift: [above(shift[0]), above(shift[1])] };
}

/** The eleven layers on a frame of 96x96 tokens, each reading what those before it wrote. */
export function unetLaunches(seed: number, isStandIn: boolean): Launch[] {
  const random = new Random(seed);
  const allocator = new Allocator(random);
  const frame = gentle.tokens(random, geometryOf(0), LAYERS[0].inputChannels);
  const skips = new Map<number, Allocation | undefined>();

  let input = allocator.holding('frame', encodeHalves(frame));
  return LAYERS.map((layer) => {
    const geometry = geometryOf(layer.level);
    checkLayerGeometry(layer, geometry);
    const image = encodeWeights(layer, gentle.weights(random, layer));
    const weights = allocator.holding(`${layer.name} weights`, image);
    const outputs = allocator.outputs(layer, geometry);
    const tensors = { input, skip: skips.get(layer.level), weights, ...outputs };
    skips.set(layer.level, outputs.fullOutput);
    input = outputs.output;
    return layerLaunch(layer, geometry, tensors, isStandIn);
  });
}
