import { expect, it } from 'vitest';
import { wholeBytes } from '../../../emulator/machine/contents.js';
import { cachedLaunchOf } from '../../../oracle/derive/cached-launch.js';
import { launchOf, unchanged } from '../../../oracle/derive/derivation.js';
import { launchOf as emptyLaunch } from '../../emulator/machine/ptx-launch.js';
import { ownCache } from '../../support/own-cache.js';

const BYTES = 2 ** 16;

function given(fill: number) {
  const launch = emptyLaunch({ bytes: BYTES });
  launch.allocations[0].bytes.fill(fill);
  return launch;
}

function withConstant(launch, constant: number) {
  const style = { kind: 'constants', floats: [constant], integers: [] };
  const data = [{ type: 'f32', spans: [{ allocation: 0, start: 0, end: BYTES }] }];
  return { ...unchanged(0, launch, [0]), values: { style, data, seed: 1 } };
}

it('keeps the rewritten values of each given launch and derivation apart', () => {
  const cache = ownCache();
  const launches = [given(0x3c), given(0x3d)];
  const constants = [0, -0, Infinity, -Infinity, NaN];
  const contents = ({ allocations }) => Buffer.from(wholeBytes(allocations[0])).toString('hex');
  for (let round = 0; round < 2; round++) {
    for (const launch of launches) {
      for (const derivation of constants.map((each) => withConstant(launch, each))) {
        const isSame =
          contents(cachedLaunchOf(launch, derivation)) === contents(launchOf(launch, derivation));
        expect(isSame).toBe(true);
      }
    }
    expect(cache.entries('patches')).toHaveLength(launches.length * constants.length);
  }
});
