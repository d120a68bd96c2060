// https://docs.nvidia.com/cuda/parallel-thread-execution/#surface-instructions
import type { ImageView } from '../../machine/images/image-view.js';
import type { Texel } from '../../machine/images/texels.js';
import { clamp } from '../../numerics/bits.js';
import { isRadeonProfile } from '../../numerics/profile.js';
import { heapI32 } from '../../simd/heap.js';
import { storedWord } from '../../zluda/images.js';
import type { Decoder } from '../decode/decoder.js';
import { bitsOf, LANES, sharedRows } from '../decode/slots.js';
import { define, type Executions, type Operation } from '../decode/execution.js';
import type { Warp } from '../run/warp.js';
import { decodeImageAccess } from './image-access.js';
import { loader, storer } from './transfers.js';

/** The heap offset of bytes that are always zero. */
const ZEROS = 4 * -sharedRows(1);
heapI32.fill(0, ZEROS / 4, ZEROS / 4 + LANES);

const offsets = heapI32.subarray(-sharedRows(1));

/** Applies the instruction's rule for coordinates outside the image. Undefined means `.zero`. */
function bounded(
  op: Decoder,
  warp: Warp,
  x: number,
  y: number,
  lastX: number,
  lastY: number,
): { x: number; y: number } | undefined {
  if (x >= 0 && x <= lastX && y >= 0 && y <= lastY) return { x, y };
  if (op.has('zero')) return undefined;
  if (op.has('clamp') && lastX >= 0) return { x: clamp(x, 0, lastX), y: clamp(y, 0, lastY) };
  throw warp.fault('out-of-bounds', `accesses a surface at (${x}, ${y}), which is outside it`);
}

/**
 * Refuses the stores that d4r does otherwise than PTX says. `texels` has those that earlier lanes
 * of this instruction wrote in part.
 */
function checkZludaStore(
  op: Decoder,
  { image, texelBytes }: ImageView,
  { x, y, bytes }: { x: number; y: number; bytes: number },
  texels: Set<string>,
): void {
  const rowBytes = image.width * texelBytes;
  if (x < 0 || x >= rowBytes || y < 0 || y >= image.height) return;
  const underZluda = (what: string): string => `under ZLUDA, ${op.form.mnemonic} ${what}`;
  if (x + bytes > rowBytes) throw op.notModelled(underZluda('that overhangs a row'));
  if (bytes >= texelBytes) return;
  const texel = [image.allocation, Math.floor(x / texelBytes), y].join();
  if (texels.has(texel)) throw op.notModelled(underZluda('from several lanes to one texel'));
  texels.add(texel);
}

/** The `.b` forms move raw bytes, and their x counts bytes. */
function rawAccess(op: Decoder, kind: 'read' | 'write'): Operation {
  const reads = kind === 'read';
  const bytes = (op.form.vectorSize * bitsOf(op.type)) / 8;
  const { x, y, forEachLane } = decodeImageAccess(op, reads ? 1 : 0, ['surface'], 's32');
  const elements = op.elements(reads ? 0 : 1, op.form.vectorSize);
  const transfer = (reads ? loader : storer)(op, elements, op.type);
  const partlyWritten = !reads && isRadeonProfile(op.profile) ? new Set<string>() : undefined;

  const resolve = (warp: Warp, lane: number, view: ImageView): number | undefined => {
    const [byte, row] = [heapI32[warp.at(x) + lane], heapI32[warp.at(y) + lane]];
    if (byte % bytes !== 0) {
      const what = `accesses ${bytes} bytes of a surface at byte ${byte} of a row`;
      throw warp.fault('misaligned-access', what);
    }
    if (partlyWritten) checkZludaStore(op, view, { x: byte, y: row, bytes }, partlyWritten);
    const { width, height } = view.image;
    const lastByte = (Math.floor((width * view.texelBytes) / bytes) - 1) * bytes;
    const place = bounded(op, warp, byte, row, lastByte, height - 1);
    if (!place) return reads ? ZEROS : undefined;
    const offset = view.resolve(kind, place.x, place.y, bytes);
    if (offset % 4 === 0 || bitsOf(op.type) < 32) return offset;
    throw op.notModelled(`${op.form.mnemonic} on rows that are not a whole number of words`);
  };
  const access = forEachLane((warp, lane, view) => {
    const offset = resolve(warp, lane, view);
    if (offset === undefined) return;
    offsets[lane] = offset;
    transfer(warp, 1 << lane, offsets);
  });
  return (warp, lanes) => {
    partlyWritten?.clear();
    access(warp, lanes);
  };
}

/** `sust.p` converts to the image's format, and its x counts texels. */
function storeTexel(op: Decoder): Operation {
  const { x, y, forEachLane } = decodeImageAccess(op, 0, ['surface'], 's32');
  const channels = op.elements(1, op.form.vectorSize).map((each) => op.source(each, 'b32'));
  const isZluda = isRadeonProfile(op.profile);
  return forEachLane((warp, lane, view, { image = view.image }) => {
    const [column, row, r, g = 0, b = 0, a = 0] = [x, y, ...channels].map(
      (slot) => heapI32[warp.at(slot) + lane],
    );
    const place = bounded(op, warp, column, row, view.image.width - 1, view.image.height - 1);
    const texel = [r, g, b, a].map((word) => (isZluda ? storedWord(image.format, word) : word));
    if (place) view.store(place.x, place.y, texel as Texel);
  });
}

export const SURFACE_EXECUTIONS = {
  loadSurface: define((op) => rawAccess(op, 'read')),
  storeSurface: define((op) => rawAccess(op, 'write')),
  storeTexel: define(storeTexel),
} satisfies Executions;
