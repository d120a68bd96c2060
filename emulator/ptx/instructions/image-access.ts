import type { ImageOperand } from '../../../corpus/syntax/ast.js';
import type { BoundImage } from '../../machine/device.js';
import { BatchedImageView } from '../../machine/images/batched-image-view.js';
import { H100_UNIT } from '../../machine/images/h100-unit.js';
import { imageWithoutTexels, type ImageView } from '../../machine/images/image-view.js';
import { DEFAULT_SAMPLER } from '../../machine/images/sampling.js';
import { PLAIN_UNIT, type TextureUnit } from '../../machine/images/texture-unit.js';
import type { Sampler } from '../../machine/launch.js';
import type { Decoder } from '../decode/decoder.js';
import { lowestLane, readAddress, type Slot } from '../decode/slots.js';
import type { Operation } from '../decode/syntax.js';
import type { Warp } from '../run/warp.js';

export interface ImageAccess {
  readonly x: Slot;
  readonly y: Slot;
  /** An operation that calls `visit` for each lane, with the image of that lane's handle. */
  forEachLane(
    visit: (warp: Warp, lane: number, view: ImageView, sampler: Sampler) => void,
  ): Operation;
}

export function textureUnitOf({ profile }: Decoder): TextureUnit {
  return profile.name === 'sm_90' ? H100_UNIT : PLAIN_UNIT;
}

function imageOperand(op: Decoder, index: number): ImageOperand {
  const operand = op.operand(index);
  if (operand.kind !== 'image' || operand.sampler || operand.coordinates.length !== 2) {
    throw op.unmodelledOperand(operand);
  }
  return operand;
}

/** Decodes `[handle, {x, y}]`. */
export function decodeImageAccess(
  op: Decoder,
  index: number,
  kind: BoundImage['kind'],
  coordinateType: string,
): ImageAccess {
  const operand = imageOperand(op, index);
  const handles = op.source(operand.handle, 'u64');
  const [x, y] = operand.coordinates.map((each) => op.source(each, coordinateType));
  const { location } = op;
  const { onImageWithoutTexels } = op.code.entry.options;

  const unit = textureUnitOf(op);

  const boundImage = (warp: Warp, address: number): BoundImage => {
    const bound = warp.context.device.images.find(({ handle }) => handle.base === address);
    if (bound?.kind === kind) return bound;
    throw warp.fault(
      'bad-handle',
      `uses 0x${address.toString(16)}, which is no ${kind} of the launch`,
    );
  };

  const forEachLane: ImageAccess['forEachLane'] = (visit) => (warp, lanes) => {
    const at = warp.at(handles);
    for (let rest = lanes; rest !== 0;) {
      const address = readAddress(at + lowestLane(rest));
      const bound = boundImage(warp, address);
      if (!bound.image) {
        if (!onImageWithoutTexels) throw imageWithoutTexels(bound, location);
        onImageWithoutTexels(location);
        return warp.abandon();
      }
      const view = new BatchedImageView(warp.context, bound.image, location, unit);
      const sampler = bound.sampler ?? DEFAULT_SAMPLER;
      try {
        for (; rest !== 0 && readAddress(at + lowestLane(rest)) === address; rest &= rest - 1) {
          visit(warp, lowestLane(rest), view, sampler);
        }
      } finally {
        view.flush();
      }
    }
  };
  return { x, y, forEachLane };
}
