import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { spliceInProcess } from '../support/cli-in-process.js';
import { wholeProject } from '../support/whole-project.js';
import { DOUBLING, smallPort } from './derive/small-port.js';

/** The port as it was is the original, and there is no PTX. */
function rewritten(after: string, recipe = {}) {
  const port = smallPort({ ...DOUBLING, recipe: { module: 'before.hip', ...recipe } });
  fs.copyFileSync(port.at('map.hip'), port.at('before.hip'));
  fs.rmSync(port.at('map.ptx'));
  port.edit(DOUBLING.native, after);
  return port;
}

describe('an earlier build as the original', () => {
  it('passes a port with the same bytes, and says what was not measured', async () => {
    const { check, at } = rewritten('asm volatile("v_nop"); out = 2 * in;');
    const result = await check({ out: at('out') });
    expect(result).toMatchObject({
      status: 0,
      numerics: 'machine code on gfx1100',
      partial: ['buffers only', 'no PTX: coverage not measured, scalars and grid not varied'],
      coverage: undefined,
      zludaBuild: undefined,
    });
    expect(result.derived!.length).toBeGreaterThan(8);
    const [{ of, port, baseline }] = result.reports[0].costs!.baselines!;
    expect([of, port.total.instructions - baseline.total.instructions]).toEqual(['original', 16]);
    const packaged = await spliceInProcess(
      ['package', 'out', '--accept-partial', '--out', 'game'],
      { cwd: at() },
    );
    expect(packaged).toMatchObject({ status: 2, stderr: expect.stringContaining('before.hip') });
  });

  it('fails one that differs only on derived values, which can be replayed', async () => {
    const { check, at } = rewritten('out = __builtin_fabsf(in) < 1e-38f ? 0 * in : in + in;');
    expect((await check({ derive: false, data: 'gentle' })).status).toBe(0);
    const { status, runs } = await check({ data: 'gentle', out: at('out') });
    expect([status, runs.at(-1)!.problems[0].code]).toEqual([1, 'buffer-mismatch']);
    expect((await check({ launch: at('out', 'gfx1100', 'failed-launch') })).status).toBe(1);
  });

  it('holds a variant to its tolerance, and builds the original without it', async () => {
    const variants = { rough: { defines: { FACTOR: '2.0000002f' } } };
    const native = { source: 'map.hip', defines: { FACTOR: '2' } };
    const { check, at } = rewritten('out = FACTOR * in;', { variants, native });
    const run = (ulps: number) =>
      check({ corpus: at('map.hip'), variant: 'rough', tolerance: { ulps }, data: 'gentle' });
    expect((await run(2)).verdict).toBe('within-tolerance');
    expect((await run(0)).verdict).toBe('failed');
    await expect(check({ corpus: at('map.hip') })).rejects.toThrow(
      'both the original and the port',
    );
  });

  it('may be a code object with a prep kernel, against a port with another grid', async () => {
    const project = wholeProject();
    const options = { entry: 'scale', data: 'gentle', derive: false, zluda: 'none' } as const;
    await project.check({ ...options, out: project.at('out') });
    // The other kernel of the sequence is in the same code object.
    const corpus = project.at('out/scale/gfx1100/module.hsaco');
    expect(await project.split().check({ ...options, corpus })).toMatchObject({ status: 0 });
    project.edit('native.hip', 'products[index] + x[index]', 'products[index] - x[index]');
    expect(await project.check({ ...options, corpus })).toMatchObject({ status: 1 });
    const overwriting = project.check({ ...options, corpus, out: project.at('out') });
    await expect(overwriting).rejects.toThrow('this is the original, and --out would overwrite it');
  });
});
