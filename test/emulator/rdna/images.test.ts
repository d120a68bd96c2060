import { expect } from 'vitest';
import {
  defaultBase,
  type ImageArgument,
  type Sampler,
  type TexelFormat,
} from '../../../emulator/machine/launch.js';
import { f16, f32 } from '../../../emulator/numerics/formats.js';
import { describeCases, lanes, type Case } from './assembly.js';
import { bytesOf } from './toolchain.js';

const floats = (...values: number[]) => lanes(...values.map((value) => f32.encode(value)));

/** 3 x 2 texels of two channels: 10 y + x + 1, and its negative. */
const TEXELS = [1, 2, 3, 11, 12, 13].flatMap((value) => [value, -value]);
const DATA = {
  f32: Float32Array.from(TEXELS),
  f16: Uint16Array.from(TEXELS, (value) => f16.encode(value)),
  s16: Int16Array.from(TEXELS),
};
const DESCRIPTORS = 's[8:15], s[16:19]';
const DIM = 'dim:SQ_RSRC_IMG_2D';

/** Loads the image and sampler descriptors from the handle, as HIP's device library does. */
function withImage(
  format: keyof typeof DATA & TexelFormat,
  testCase: Case,
  changes: Partial<ImageArgument> = {},
): Case {
  const image = { allocation: 2, width: 3, height: 2, channels: 2, format } as const;
  return {
    ...testCase,
    code: `s_load_b64 s[20:21], s[0:1], 16; WAIT; s_load_b256 s[8:15], s[20:21], 0
      s_load_b128 s[16:19], s[20:21], 48; WAIT; ${testCase.code}`,
    descriptor: { kernarg_size: 24 },
    extend: (launch) => ({
      ...launch,
      args: new Uint8Array(24),
      allocations: [...launch.allocations, { base: defaultBase(2), bytes: bytesOf(DATA[format]) }],
      images: [{ argumentOffset: 16, kind: 'texture', image, ...changes }],
    }),
  };
}

function sampled(sampler: Partial<Sampler>, x: number[], y: number[], results: number[]): Case {
  const testCase = {
    code: `image_sample_lz v3, [v1, v2], ${DESCRIPTORS} dmask:1 ${DIM}`,
    given: { v1: floats(...x), v2: floats(...y) },
    then: { v3: floats(...results) },
    approximations: sampler.filter ? ['linear filtering'] : [],
  };
  const plain: Sampler = {
    filter: 'point',
    addressModes: ['clamp', 'clamp'],
    normalizedCoordinates: false,
  };
  return withImage('f32', testCase, { sampler: { ...plain, ...sampler } });
}

function stored(only: Case['only'], second: number): Case {
  return withImage('f16', {
    only,
    code: `s_mov_b32 exec_lo, 3; image_store v3, [v1, v2], s[8:15] dmask:1 ${DIM}`,
    given: { v1: lanes(1, 3), v2: 1, v3: floats(0.5, 0.5) },
    check(allocations) {
      const after = [...new Uint16Array(allocations[2].buffer)].map((bits) => f16.decode(bits));
      expect(after).toEqual(TEXELS.toSpliced(8, 2, 0.5, second));
    },
  });
}

// prettier-ignore
describeCases({
  'a load gives the channels of dmask, and 0 outside': withImage('f16', {
    code: `image_load v[3:5], [v1, v2], s[8:15] dmask:0xb ${DIM}`, given: { v1: lanes(2, 0, 3, -1), v2: lanes(1, 0, 0, 0) },
    then: { v3: floats(13, 1, 0, 0), v4: floats(-13, -1, 0, 0), v5: floats(1, 1, 0, 0) },
  }),
  'integers are extended': withImage('s16', {
    code: `image_load v1, [v1, v2], s[8:15] dmask:2 ${DIM}`, given: { v1: 1, v2: 1 }, then: { v1: -12 },
  }),
  'd16 packs two channels': withImage('f16', {
    code: `image_load v3, [v1, v2], s[8:15] dmask:3 ${DIM} d16`, given: { v1: 1 }, then: { v3: 0xc0004000 },
  }),
  'point sampling clamps': sampled({}, [0.5, 1.99, 7, -3], [0.5, 1.5, 0, 9], [1, 12, 3, 11]),
  'a border is 0': sampled({ addressModes: ['border', 'clamp'] }, [2.5, 3.5], [5, 0], [13, 0]),
  'normalized coordinates wrap and mirror': sampled(
    { addressModes: ['wrap', 'mirror'], normalizedCoordinates: true }, [1.5, -0.1], [0.25, 1.25], [2, 13],
  ),
  'linear filtering': sampled({ filter: 'linear' }, [1, 1.75], [0.5, 1], [1.5, 7.25]),
  'a gather goes anticlockwise from the lower left': withImage('f32', {
    code: `image_gather4_lz v[3:6], [v1, v2], ${DESCRIPTORS} dmask:2 ${DIM}`, given: { v1: floats(1), v2: floats(1) },
    then: { v3: floats(-11), v4: floats(-12), v5: floats(-2), v6: floats(-1) }, approximations: ['a guessed sampler'],
  }),
  'a store zeroes the channels left out on gfx11': stored('gfx1100', 0),
  'and repeats the first on gfx12': stored('gfx1201', 0.5),
  'the size of an image': withImage('f32', {
    code: `image_get_resinfo v[2:3], v1, s[8:15] dmask:3 ${DIM}`, then: { v2: 3, v3: 2 },
  }),
  'a sample has its own counter on gfx12': withImage('f32', {
    code: `image_sample_lz v3, [v1, v2], ${DESCRIPTORS} dmask:1 ${DIM}; s_wait_loadcnt 0; v_mov_b32 v4, v3`, only: 'gfx1201',
    findings: ['load-not-waited'], approximations: ['a guessed sampler'],
  }),
  'a descriptor of zeros reads as zeros': withImage('f32', {
    code: `${[8, 10, 12, 14].map((n) => `s_mov_b64 s[${n}:${n + 1}], 0`).join('; ')}; image_load v3, [v1, v2], s[8:15] dmask:1 ${DIM}`,
    given: { v3: 7 }, then: { v3: 0 },
  }),
  'a capture without texels says so': withImage('f32', {
    code: `image_load v3, [v1, v2], s[8:15] dmask:1 ${DIM}`, error: 'no texels for the texture at argument offset 16',
  }, { image: undefined }),
  'a changed descriptor is refused': withImage('f32', {
    code: `s_add_u32 s10, s10, 1; image_load v3, [v1, v2], s[8:15] dmask:1 ${DIM}`, error: 'the image of image_load is not modelled',
  }),
  'other dimensions are refused': withImage('f32', {
    code: 'image_load v3, v1, s[8:15] dmask:1 dim:SQ_RSRC_IMG_1D', error: 'this dim of image_load is not modelled',
  }),
});
