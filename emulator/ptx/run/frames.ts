import type { Device } from '../../machine/device.js';
import type { FunctionCode } from './function-code.js';
import type { Warp } from './warp.js';

export interface CallSite {
  readonly frame: Frame;
  readonly returnPc: number;
  /** Moves the results of the lanes that return from `callee`. */
  readonly passResults: (warp: Warp, callee: Frame, caller: Frame, lanes: number) => void;
}

/** One activation of a function, by the lanes that called it together. */
export class Frame {
  /** Those that have not left yet. With none, the frame is free. */
  lanes = 0;
  depth = 0;
  caller: CallSite | undefined;
  /** The frame's part of private memory. `alloca` moves its end. */
  stackOffset = 0;
  stackEnd = 0;

  /** @param base The index into `heapI32` of its registers. */
  constructor(
    readonly code: FunctionCode,
    readonly base: number,
  ) {}
}

/** A warp's frames, used again by later calls and blocks. */
export class FramePool {
  private readonly frames = new Map<FunctionCode, Frame[]>();

  constructor(private readonly device: Device) {}

  freeAll(): void {
    for (const frames of this.frames.values()) for (const frame of frames) frame.lanes = 0;
  }

  open(code: FunctionCode, lanes: number, stackOffset: number, caller?: CallSite): Frame {
    const frame = this.freeFrame(code);
    frame.lanes = lanes;
    frame.caller = caller;
    frame.depth = caller ? caller.frame.depth + 1 : 0;
    frame.stackOffset = stackOffset;
    frame.stackEnd = stackOffset + code.stack.bytes;
    this.device.fillWithPoison(4 * frame.base, 4 * code.registers.words);
    return frame;
  }

  private freeFrame(code: FunctionCode): Frame {
    const frames = this.frames.get(code) ?? [];
    const free = frames.find(({ lanes }) => lanes === 0);
    if (free) return free;
    const frame = new Frame(code, this.device.arena.allocate(4 * code.registers.words) / 4);
    frames.push(frame);
    this.frames.set(code, frames);
    return frame;
  }
}
