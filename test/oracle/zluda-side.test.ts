/** A script plays zoc here. What it "compiles" is the code object of a port that was built before. */
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { formatTarget } from '../../cli/terminal/verdict.js';
import { temporaryProject } from '../support/cli.js';
import { BODY_LINE, DOUBLING, smallPort } from './derive/small-port.js';

const OTHERWISE = { ...DOUBLING, native: 'out = in * 3;' };
const QUICK = { derive: false, data: 'gentle' };

function fakeZoc(commands: string) {
  const zoc = path.join(temporaryProject({ zoc: `#!/bin/sh\n${commands}\n` }), 'zoc');
  fs.chmodSync(zoc, 0o755);
  return zoc;
}

describe.skipIf(process.platform === 'win32')("ZLUDA's build of the original", () => {
  const objects = new Map<object, Buffer>();
  async function zocThatBuilds(port: typeof DOUBLING) {
    if (!objects.has(port)) {
      const { check, at } = smallPort(port);
      await check({ ...QUICK, zluda: 'none', out: at('out') });
      objects.set(port, fs.readFileSync(at('out', 'gfx1100', 'module.hsaco')));
    }
    const zoc = fakeZoc('cp "$0.elf" "$2/kernel.elf"');
    fs.writeFileSync(`${zoc}.elf`, objects.get(port)!);
    return zoc;
  }

  it('is a side of the check, and settles a doubt', async () => {
    const port = smallPort({ ...DOUBLING, ptx: `${DOUBLING.ptx} sqrt.rz.f32 %other, %in;` });
    const { gaps } = await port.check({ ...QUICK, zluda: 'none' });
    expect(gaps.at(-1)).toMatchObject({
      code: 'model-in-doubt',
      message: 'sqrt.rz.f32 is a form for which ZLUDA does not round as asked',
      location: { line: BODY_LINE },
    });
    expect(await port.check({ ...QUICK, zluda: await zocThatBuilds(DOUBLING) })).toMatchObject({
      status: 0,
      zludaBuild: { compared: true, modelFault: undefined },
    });
  });

  it('fails a port that equals only the model', async () => {
    const result = await smallPort(DOUBLING).check({
      ...QUICK,
      zluda: await zocThatBuilds(OTHERWISE),
    });
    expect(result).toMatchObject({ status: 1, runs: [{ problems: [{ code: 'zluda-mismatch' }] }] });
    expect(formatTarget(result.reports[0]).join('\n')).toContain(
      "splice's model of ZLUDA is at fault",
    );
  });

  it('passes a port that equals it, on derived launches too, and blames the model', async () => {
    const result = await smallPort(OTHERWISE).check({ zluda: await zocThatBuilds(OTHERWISE) });
    expect(result).toMatchObject({
      status: 0,
      partial: ['buffers only'],
      zludaBuild: { compared: true, modelFault: { code: 'model-differs' } },
    });
    expect(result.derived!.length).toBeGreaterThan(0);
  });

  it.each([
    ['exec sleep 60', 'it takes over 1 s to compile, which --zluda-seconds can raise'],
    ['echo "Error: no such form" >&2; exit 1', 'the compiler refuses it: Error: no such form'],
  ])('is skipped by name after `%s`', async (commands, skipped) => {
    const options = { ...QUICK, zluda: fakeZoc(commands), zludaSeconds: 1 };
    const result = await smallPort(DOUBLING).check(options);
    expect(result).toMatchObject({ status: 0, zludaBuild: { compared: false, skipped } });
    expect(formatTarget(result.reports[0]).join('\n')).toContain(skipped);
    expect(formatTarget(result.reports[0]).join('\n')).toContain('IGNORE_DENORMAL=0');
  });
});

it('a sampler that the launch lacks makes the verdict inconclusive', async () => {
  const verdictWith = async (samplerLine: string) => {
    const { check, at } = smallPort({
      ptx: `{ .reg .f32 rest<3>; ld.param.u64 %extra, [extra];
        tex.2d.v4.f32.f32 {%out, rest0, rest1, rest2}, [%extra, {%in, %in}]; }`,
      native: 'out = bit_cast<float>(helpers::tex_sample(uint64_t(extra), in, in)[0]);',
      recipe: { launch: 'launch' },
    });
    const header = path.resolve('native-kernels/helpers/textures.h');
    fs.writeFileSync(at('map.hip'), `#include "${header}"\n${fs.readFileSync(at('map.hip'))}`);
    const texels = Buffer.from(Float32Array.of(0.5, 1.5, 2.5, 3.5).buffer);
    const files = {
      'manifest.txt': `kernel map\nlaunch 1 1 1 4 1 1 0
        ${[0, 1, 2].map((index) => `alloc ${index} 0x7f000${index}000000 16`).join('\n')}
        pointer 0 0 0\npointer 8 1 0\ntexture 16\nimage 16 2 2 2 1 f32\n${samplerLine}`,
      'args.bin': Buffer.from(Uint32Array.of(0, 0, 0, 0, 0, 0, 4, 0).buffer),
      'alloc-0.bin': texels,
      'alloc-1.bin': Buffer.alloc(16),
      'alloc-2.bin': texels,
    };
    fs.mkdirSync(at('launch'));
    for (const [name, content] of Object.entries(files))
      fs.writeFileSync(at('launch', name), content);
    const { verdict, gaps } = await check({ derive: false, zluda: 'none' });
    return [verdict, ...gaps.map(({ code }) => code)];
  };
  expect(await verdictWith('')).toEqual(['inconclusive', 'sampler-unknown']);
  expect(await verdictWith('sampler 16 point clamp clamp normalized')).toEqual(['bit-exact']);
});
