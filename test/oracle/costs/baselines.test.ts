import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { summarizeBaselines } from '../../../cli/costs/baselines.js';
import { formatCostTables } from '../../../cli/costs/text.js';
import { temporaryProject } from '../../support/cli.js';
import { DOUBLING, smallPort } from '../derive/small-port.js';

const QUICK = { derive: false, data: 'gentle', zluda: 'none' };
const PADDING = 'asm volatile("v_nop\\nv_nop\\nv_nop");';
const PADDED = { ...DOUBLING, native: `${PADDING} ${DOUBLING.native}` };
/** Three instructions in each of the launch's eight waves. */
const SAVED = 24;

const savings = ({ port, baseline }) => baseline.total.instructions - port.total.instructions;

describe('a baseline', () => {
  it('is the last run into the same folder, if that ran the same launches', async () => {
    const { check, edit, at } = smallPort(PADDED);
    const run = async (options = {}) =>
      (await check({ ...QUICK, out: at('out'), ...options })).reports[0];
    expect((await run()).costs!.baselines).toBeUndefined();
    edit(PADDING, '');
    const report = await run();
    expect(report.costs!.baselines!.map(savings)).toEqual([SAVED]);
    expect(summarizeBaselines(report.costs!)[0]).toMatch(
      /^against the last run: .*instructions \d+ -> \d+ \(-[\d.]+%\)/,
    );
    expect(formatCostTables(report).join('\n')).toContain('Against the last run');
    expect(summarizeBaselines((await run({ blocks: 2 })).costs!)).toEqual([
      'no counts against the last run: other launches ran',
    ]);
    fs.writeFileSync(at('out', 'gfx1100', 'report.json'), '{"costs":');
    expect((await run()).costs!.baselines).toBeUndefined();
  });

  it.skipIf(process.platform === 'win32')("is ZLUDA's build, under any numerics", async () => {
    const slow = smallPort(PADDED);
    await slow.check({ ...QUICK, out: slow.at('out') });
    // A script plays zoc, and hands out the slower build.
    const zoc = path.join(
      temporaryProject({ zoc: '#!/bin/sh\ncp "$0.elf" "$2/kernel.elf"\n' }),
      'zoc',
    );
    fs.chmodSync(zoc, 0o755);
    fs.copyFileSync(slow.at('out', 'gfx1100', 'module.hsaco'), `${zoc}.elf`);
    const { check } = smallPort(DOUBLING);
    for (const numerics of ['zluda', 'wmma']) {
      const { baselines } = (await check({ ...QUICK, zluda: zoc, numerics })).reports[0].costs!;
      expect(baselines!.map((each) => [each.of, savings(each)])).toEqual([['zluda', SAVED]]);
    }
  });

  it('is the translated port on request', async () => {
    const recipe = { native: { translate: true, blockWidth: 64 } };
    const [translated] = (await smallPort({ ...DOUBLING, recipe }).check(QUICK)).reports;
    const [own] = (await smallPort(PADDED).check({ ...QUICK, againstTranslation: true })).reports;
    const totalOf = ({ costs }) => costs.kernels[0].executed.total;
    expect(own.costs!.baselines).toMatchObject([
      {
        of: 'translation',
        port: { total: totalOf(own) },
        baseline: { total: totalOf(translated) },
      },
    ]);
    expect(totalOf(own)).not.toEqual(totalOf(translated));
  });
});
