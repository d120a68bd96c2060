import { describe, expect, it } from 'vitest';
import { WRITTEN } from '../../emulator/machine/region.js';
import { typeStoredOn } from '../../oracle/check/stored-type.js';
import { explainBuffer } from '../../oracle/compare/explain-buffer.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { wholeProject } from '../support/whole-project.js';

/** Null is an element that was never written. */
function floats(values: (number | null)[]) {
  const bytes = new Uint8Array(Float32Array.from(values, (value) => value ?? 0).buffer);
  return { bytes, flags: bytes.map((_, at) => (values[at >> 2] === null ? 0 : WRITTEN)) };
}

it.each([
  ['not-stored', [1, 2, 3], [1, null, null]],
  ['stray-stores', [1, null, null], [1, 2, null]],
  ['misplaced', [1, 2, null], [1, null, 2]],
  ['only-zeros', [1, 2, 3], [1, 0, 0]],
  ['signed-zeros', [1, -0, 0], [1, 0, -0]],
  ['subnormals', [1, 1e-40, 3], [1, 0, 3]],
  ['permuted', [1, 2, 3], [1, 3, 2]],
  ['rounding', [1, 2, 3e9], [1, 2.001, 3.001e9]],
  [undefined, [1, 2, 3e30], [1, 5, 3e30]],
])('names the cause %s', (cause, reference, native) => {
  const type = { elementType: 'f32', elementBytes: 4 };
  expect(explainBuffer(floats(reference), floats(native), type)).toMatchObject({
    element: 1,
    cause,
  });
});

describe('a port that differs only in a buffer', () => {
  it('is told the element, the distance, both stores and the cause', async () => {
    const project = wholeProject().edit(
      'native.hip',
      'product + x[index];',
      '__builtin_fmaf(x[index], prepared[lane], x[index]);',
    );
    const { problems, buffers } = await project.lastRun();
    expect(problems[0]).toMatchObject({
      code: 'buffer-mismatch',
      message: expect.stringMatching(
        /in f32 element \d+: reference 0x\w{8} .*\n.* by up to \d+ ULP/,
      ),
      location: { file: expect.stringMatching(/native\.hip$/), line: 54 },
      related: [{ file: expect.stringMatching(/kernels\.ptx$/), line: 26 }],
      hint: expect.stringContaining('k in other slots'),
    });
    expect(buffers.find(({ first }) => first)?.explanation?.cause).toBe('rounding');
  });

  it('keeps the stages that matched before a fault', async () => {
    const project = wholeProject().edit(
      'native.hip',
      'y[index] = product +',
      'y[index + 4096 * warp] = product +',
    );
    const { problems, identicalBeforeFault } = await project.lastRun();
    expect(identicalBeforeFault).toEqual(['product']);
    expect(problems[0].message).toContain('identical up to the fault: 1 of 1 stages');
  });
});

it('reads a buffer of unknown type as what the original stores', () => {
  const { functions } = parsePtx(
    `.version 8.0 .target sm_80 .address_size 64 .visible .entry k() { .reg .b32 r; .reg .b64 at;
    st.global.u32 [at], 1;
    add.f16x2 r, r, r; st.global.b32 [at], r;
    ret; }`,
    'k.ptx',
  );
  expect([2, 3, 4].map((line) => typeStoredOn(functions[0], line))).toEqual([
    'u32',
    'f16',
    undefined,
  ]);
});
