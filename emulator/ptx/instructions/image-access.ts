import type { ImageOperand } from '../../../ptx/syntax/ast.js';
import type { BoundImage } from '../../machine/device.js';
import { H100_UNIT } from '../../machine/images/h100-unit.js';
import { ImageView, imageWithoutTexels } from '../../machine/images/image-view.js';
import { PLAIN_UNIT } from '../../machine/images/texture-unit.js';
import { isRadeonProfile } from '../../numerics/profile.js';
import { storedImage } from '../../zluda/images.js';
import type { Decoder } from '../decode/decoder.js';
import { lowestLane, readAddress, type Slot } from '../decode/slots.js';
import type { Operation } from '../decode/execution.js';
import type { Warp } from '../run/warp.js';

export interface ImageAccess {
  readonly x: Slot;
  readonly y: Slot;
  /**
   * An operation that calls `visit` for each lane, with the image of that lane's handle. The handle
   * 0 is a fault, unless `visitNull` is given.
   */
  forEachLane(
    visit: (warp: Warp, lane: number, view: ImageView, bound: BoundImage) => void,
    visitNull?: (warp: Warp, lane: number) => void,
  ): Operation;
}

function imageOperand(op: Decoder, index: number): ImageOperand {
  const operand = op.operand(index);
  if (operand.kind !== 'image' || operand.sampler || operand.coordinates.length !== 2) {
    throw op.unmodelledOperand(operand);
  }
  return operand;
}

/** Decodes `[handle, {x, y}]`, where the handle is of one of these kinds. */
export function decodeImageAccess(
  op: Decoder,
  index: number,
  kinds: readonly BoundImage['kind'][],
  coordinateType: string,
): ImageAccess {
  const operand = imageOperand(op, index);
  const handles = op.source(operand.handle, 'u64');
  const [x, y] = operand.coordinates.map((each) => op.source(each, coordinateType));
  const { location, profile } = op;
  const { onImageWithoutTexels } = op.code.entry.options;

  const unit = profile.name === 'sm_90' ? H100_UNIT : PLAIN_UNIT;

  const boundImage = (warp: Warp, address: number): BoundImage => {
    const bound = warp.context.device.images.find(({ handle }) => handle.base === address);
    if (bound && kinds.includes(bound.kind)) return bound;
    throw warp.fault(
      'bad-handle',
      `uses 0x${address.toString(16)}, which is no ${kinds[0]} of the launch`,
    );
  };

  /** Undefined if the warp is to end for want of texels. */
  const viewOf = ({ context }: Warp, bound: BoundImage): ImageView | undefined => {
    if (!bound.image) {
      if (!onImageWithoutTexels) throw imageWithoutTexels(bound, location);
      onImageWithoutTexels(location);
      return undefined;
    }
    const image = isRadeonProfile(profile) ? storedImage(bound.kind, bound.image) : bound.image;
    return new ImageView(context, image, location, unit);
  };

  const forEachLane: ImageAccess['forEachLane'] = (visit, visitNull) => (warp, lanes) => {
    const at = warp.at(handles);
    // The lanes nearly always name one image, and then share its view.
    let bound: BoundImage | undefined;
    let view: ImageView | undefined;
    for (let rest = lanes; rest !== 0; rest &= rest - 1) {
      const lane = lowestLane(rest);
      const address = readAddress(at + lane);
      if (address === 0 && visitNull) {
        visitNull(warp, lane);
        continue;
      }
      if (!view || bound?.handle.base !== address) {
        view?.recordReads();
        bound = boundImage(warp, address);
        view = viewOf(warp, bound);
      }
      if (!view) return warp.abandon();
      visit(warp, lane, view, bound);
    }
    view?.recordReads();
  };
  return { x, y, forEachLane };
}
