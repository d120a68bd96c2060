/** Remembers which stretch follows which, so that WebAssembly can go on by itself the next time. */
import type { RunState } from '../machine/kernel.js';
import { Arena, heapI32 } from '../numerics/heap.js';
import { lastingWords, type LastingWords } from '../numerics/lasting-words.js';
import { simd } from '../numerics/simd-kernels.js';
import { CursorField, LinkField } from './link-record.js';
import type { WaveSize } from './object/listing.js';
import type { Outstanding } from './outstanding.js';
import { Sgpr, sgprOffset } from './registers.js';
import type { Stretch } from './stretch.js';
import type { GfxWave } from './wave.js';

export interface Link {
  readonly stretch: Stretch;
  /** What is outstanding after it. */
  readonly outstanding: Outstanding;
  readonly record: LastingWords;
}

/** A constant, which the JIT can call directly. */
const { followLinks } = simd;
const cursor = new Arena().words(CursorField.count);

/** The links of one `ModeCode`. They point at each other, so none is dropped before the rest. */
export class Links {
  private readonly all: Link[] = [];

  constructor(private readonly waveSize: WaveSize) {}

  add(stretch: Stretch, outstanding: Outstanding): Link {
    const { waveSize } = this;
    const { branch, calls } = stretch;
    const record = lastingWords(LinkField.count);
    const fields = heapI32.subarray(record.at / 4, record.at / 4 + LinkField.count).fill(0);
    fields[LinkField.number] = this.all.length;
    fields[LinkField.calls] = calls.at;
    fields[LinkField.callCount] = calls.length;
    fields[LinkField.instructions] = stretch.length;
    fields[LinkField.condition] = branch ? sgprOffset(waveSize, branch.register) : 0;
    fields[LinkField.jumpsIfAny] = Number(branch?.jumpsIfAny);
    fields[LinkField.exec] = sgprOffset(waveSize, Sgpr.exec);
    fields[LinkField.highLanes] = waveSize === 64 ? -1 : 0;
    const link = { stretch, outstanding, record };
    this.all.push(link);
    return link;
  }

  /** Runs `first`, for which the wave must have the fuel, and as many more as are known to follow. */
  follow(wave: GfxWave, first: Link): RunState | undefined {
    if (wave.openEnd !== 0) heapI32[wave.openEnd / 4] = first.record.at;
    cursor[CursorField.link] = first.record.at;
    cursor[CursorField.fuel] = wave.context.fuel - first.stretch.length;
    cursor[CursorField.mayJump] = wave.observer?.jumped ? 0 : 1;
    let call = 0;
    for (;;) {
      call = followLinks(cursor.byteOffset, call, wave.vgprs);
      const number = heapI32[cursor[CursorField.link] / 4 + LinkField.number];
      const { stretch, outstanding } = this.all[number];
      wave.context.fuel = cursor[CursorField.fuel];
      wave.pc = stretch.start + stretch.length;
      wave.outstanding = outstanding;
      if (call === stretch.calls.length) {
        wave.openEnd = cursor[CursorField.openEnd];
        return stretch.ending?.(wave);
      }
      call = stretch.fallBack(wave, call);
    }
  }
}
