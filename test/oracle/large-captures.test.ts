import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { LaunchInParts } from '../../oracle/launch-folder/launch-in-parts.js';
import { DOUBLING, smallPort, type SmallPort } from './derive/small-port.js';

const MIB = 2 ** 20;
const BASE = 0x7f00_0000_0100;
const POOL = 1200 * MIB;
const FROM = 300 * MIB + 12;
const TO = 900 * MIB;

/** The input and the output lie deep in one pool, which is too large for the emulator to hold twice. */
function capturedPort(port: Partial<SmallPort> = {}, { count = 256, to = TO } = {}) {
  const { check, at } = smallPort({ ...DOUBLING, ...port });
  fs.mkdirSync(at('launch'));
  const manifest = [
    'kernel map',
    `launch ${count / 256} 1 1 256 1 1 0`,
    `alloc 0 ${BASE} ${POOL}`,
    'name 0 pool',
    `pointer 0 0 ${FROM}`,
    `pointer 8 0 ${to}`,
  ];
  fs.writeFileSync(at('launch', 'manifest.txt'), manifest.join('\n'));
  fs.writeFileSync(at('launch', 'args.bin'), Uint32Array.of(0, 0, 0, 0, 0, 0, count, 0));
  const file = fs.openSync(at('launch', 'alloc-0.bin'), 'w');
  fs.ftruncateSync(file, POOL);
  const values = Float32Array.from({ length: count }, (_, index) => index + 1);
  fs.writeSync(file, values, 0, values.byteLength, FROM);
  fs.closeSync(file);
  return {
    folder: at('launch'),
    check: (options = {}) => check({ launch: at('launch'), zluda: 'none', ...options }),
  };
}

describe('a capture with a large buffer', () => {
  it('is held around its pointers, and all of it is reached in a few steps', () => {
    const inParts = new LaunchInParts(capturedPort().folder);
    const { allocations, pointers } = inParts.held().launch;
    expect(allocations.map(({ bytes }) => bytes.length < MIB)).toEqual([true, true]);
    const addresses = pointers.map(
      ({ allocation, offset }) => allocations[allocation].base + offset,
    );
    expect(addresses).toEqual([BASE + FROM, BASE + TO]);

    let steps = 0;
    for (let offset = 0; offset < POOL; offset += MIB / 4)
      while (inParts.reach(BASE + offset)) steps++;
    expect(steps).toBeLessThan(25);
    expect(inParts.isWhole).toBe(true);
    expect(inParts.reach(BASE + POOL)).toBe(false);
  });

  it('gets a whole verdict, with derived launches', async () => {
    const { status, derived, runs } = await capturedPort().check();
    expect(status).toBe(0);
    expect(derived!.length).toBeGreaterThan(10);
    expect(runs[0].buffers).toMatchObject([{ allocation: 0, name: 'pool', equal: 1024 }]);
  });

  it('is read on as the blocks need it, and a mismatch has its place in the whole buffer', async () => {
    const native = 'out = index == 99999 ? in : in + in;';
    const { runs } = await capturedPort({ native }, { count: 102_400 }).check();
    const offset = TO + 4 * 99_999;
    expect(runs[0].buffers).toMatchObject([
      {
        allocation: 0,
        equal: 4 * 102_400 - 2,
        first: { offset: offset + 2 },
        explanation: { element: offset / 4, native: { number: '100000' } },
        stores: { native: { line: 9 } },
      },
    ]);
  });

  it('shows a store of the port far from all that the original touches', async () => {
    const store = 'to[index] = out; if (index == 7) to[50 << 20] = out;';
    const { runs } = await capturedPort({ store }).check();
    expect(runs[0].problems).toMatchObject([{ code: 'buffer-mismatch' }]);
    expect(runs[0].buffers).toMatchObject([{ nativeOnly: 4, first: { offset: TO + 200 * MIB } }]);
  });

  it('still ends where the capture does', async () => {
    const { runs } = await capturedPort({}, { to: POOL - 1020 }).check();
    expect(runs[0].problems).toMatchObject([{ code: 'out-of-bounds' }]);
  });
});
