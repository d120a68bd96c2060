import { expect, it } from 'vitest';
import { Obligation } from '../../../oracle/coverage/obligations.js';
import { Trials } from '../../../oracle/derive/trials.js';
import { findEntryModule } from '../../../corpus/lookup.js';
import { temporaryProject } from '../../support/cli.js';
import { kernelText, launchOf } from '../../emulator/machine/ptx-launch.js';

it('sees both halves of a pair of floats, in the lanes that take part', async () => {
  const text = kernelText(`
mad.wide.u32 %address, %thread, 4, %memory; ld.global.b32 %r0, [%address];
setp.lt.u32 %p, %thread, 20;
@%p min.f16x2 %r1, %r0, %r0;`);
  const folder = temporaryProject({ 'k.ptx': text });
  const { module, entry } = await findEntryModule(`${folder}/k.ptx`, 'k');
  const nativeRanges = [{ first: 0, last: entry.statements.length - 1 }];
  const trials = new Trials({ kernel: () => ({ module, entry }), nativeRanges } as never, {
    name: 'exact',
  });
  const launch = launchOf({ warps: 1 });
  const halves = new Uint16Array(launch.allocations[0].bytes.buffer).fill(0x3c00);
  halves[2 * 3] = 0x8000;
  halves[2 * 19 + 1] = 0x7e00;
  halves[2 * 20] = 0x7c00;

  const { gains } = trials.run({ launch, blocks: [0], instructionBudget: undefined });
  const [, met] = [...gains].find(([{ instruction }]) => instruction.opcode === 'min')!;
  const { negativeZero, nan, infinity, zero } = Obligation;
  expect(met & (negativeZero | nan | infinity | zero)).toBe(negativeZero | nan);
});
