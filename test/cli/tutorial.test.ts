import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../support/package-root.js';
import { splice, temporaryProject } from '../support/cli.js';

const kernel = fs.readFileSync(packagePath('corpus', 'modules', 'tutorial.ptx'));

it("the tutorial's commands and edits give the output that it shows", async () => {
  const cwd = temporaryProject({ 'tutorial.ptx': kernel });
  let source = '';
  const tutorial = fs.readFileSync(packagePath('docs', 'tutorial.md'), 'utf8');
  const statuses = [];
  let output = '';
  for (const [, kind, block] of tutorial.matchAll(/^```(\w+)\n([^]*?)\n```$/gm)) {
    const lines = block.split('\n');
    if (kind === 'text') for (const line of lines) expect(output).toContain(line);
    if (kind === 'diff') {
      const side = (mark: string) =>
        lines
          .filter((line) => line.startsWith(mark))
          .map((line) => line.slice(1))
          .join('\n');
      const text = fs.readFileSync(source, 'utf8');
      expect(text).toContain(side('-'));
      fs.writeFileSync(source, text.replace(side('-'), side('+')));
    }
    for (const line of kind === 'sh' ? lines : []) {
      const args = line.split(' ').slice(1);
      if (['init', 'port'].includes(args[0])) source = path.join(cwd, args[1], 'native.hip');
      const { status, stdout, stderr } = await splice(args, { cwd, env: { SPLICE_ZLUDA: '' } });
      statuses.push(status);
      output = stdout + stderr;
    }
  }
  expect(statuses).toEqual([0, 0, 0, 1, 0, 0, 1, 0, 0, 0]);
  for (const file of ['gfx1201/module.hsaco', 'layers/gfx1100/module.hsaco'])
    expect(fs.existsSync(path.join(cwd, 'build', file))).toBe(true);
});

describe('splice init', () => {
  const start = ['init', 'port', '--corpus', 'k.ptx'];

  it('overwrites nothing, and does not narrow a range', async () => {
    const cwd = temporaryProject({ 'k.ptx': kernel });
    await splice([...start, '--phase', '1-2'], { cwd });
    const files = () =>
      ['recipe.ts', 'native.hip'].map((name) =>
        fs.readFileSync(path.join(cwd, 'port', name), 'utf8'),
      );
    const before = files();
    expect(await splice(start, { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('this port exists already'),
    });
    expect(await splice(['init', 'port', '--phase', '2'], { cwd })).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('must hold the old one'),
    });
    expect(files()).toEqual(before);
  });

  it('prints what it cannot place in a file that was rewritten', async () => {
    const cwd = temporaryProject({ 'k.ptx': kernel });
    await splice([...start, '--lines', '62-67'], { cwd });
    fs.writeFileSync(path.join(cwd, 'port/native.hip'), '// all mine\n');
    const { stdout } = await splice(['init', 'port', '--lines', '62-89'], { cwd });
    expect(stdout).toContain('tap_tile(phase(2)');
    expect(fs.readFileSync(path.join(cwd, 'port/native.hip'), 'utf8')).toBe('// all mine\n');
    expect(fs.readFileSync(path.join(cwd, 'port/recipe.ts'), 'utf8')).toContain('lines: [62, 89]');
  });

  it('scaffolds f32 accumulators under the wmma profile, where a FloatTile port matches', async () => {
    const mma = (tile: number) => {
      const sums = `{${[0, 1, 2, 3].map((index) => `%f${4 * tile + index}`).join()}}`;
      const b = `{%r${4 + 2 * tile}, %r${5 + 2 * tile}}`;
      return `mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 ${sums}, {%r0, %r1, %r2, %r3}, ${b}, ${sums};`;
    };
    const cwd = temporaryProject({
      'k.ptx': `.version 8.0 .target sm_80 .address_size 64
        .visible .entry k(.param .u64 memory) {
        .reg .b64 %at; .reg .b32 %r<12>; .reg .f32 %f<12>;
        ld.param.u64 %at, [memory]; mov.u32 %r0, %tid.x; mad.wide.u32 %at, %r0, 64, %at;
        ${[0, 1, 2, 3, 4, 5, 6, 7].map((word) => `ld.global.b32 %r${word}, [%at+${4 * word}];`).join(' ')}
        ${[0, 1, 2, 3, 4, 5, 6, 7].map((word) => `ld.global.b16 %r8, [%at+${32 + 2 * word}]; cvt.rn.f32.u32 %f${word}, %r8;`).join(' ')}
        ${mma(0)}
        ${mma(1)}
        st.global.v4.f32 [%at], {%f0, %f1, %f2, %f3}; st.global.v4.f32 [%at+16], {%f4, %f5, %f6, %f7};
        ret;
        }`,
    });
    await splice(start, { cwd });
    const source = path.join(cwd, 'port', 'native.hip');
    const product = `mma(operand(from_fragment<Tile>(Fragment::a, a1)),
      operand(from_fragment<Tile>(Fragment::b, b1)), from_float_fragment(c1)); to_float_fragment(d1, d);`;
    fs.writeFileSync(
      source,
      fs.readFileSync(source, 'utf8').replace('{}; // TODO: compute it.', product),
    );
    const { stdout } = await splice(['--recipe', 'port/recipe.ts', '--target', 'gfx1100,gfx1201'], {
      cwd,
    });
    expect(stdout.match(/bit-exact: 1 of 1 phase.*numerics: wmma/g)).toHaveLength(2);
  });

  it('gives a phase inside a loop the instance of each visit', async () => {
    const looped = fs.readFileSync(packagePath('test', 'fixtures', 'looped', 'kernel.ptx'));
    const cwd = temporaryProject({ 'k.ptx': looped });
    await splice(start, { cwd });
    const { stdout } = await splice(
      ['--recipe', 'port/recipe.ts', '--target', 'gfx1100', '--json'],
      { cwd },
    );
    expect(JSON.parse(stdout).reports[0].check.runs[0].stages).toMatchObject([
      { different: (2 + 3) * 256, referenceOnly: 0, nativeOnly: 0, causes: ['not-written'] },
    ]);
  });
});
