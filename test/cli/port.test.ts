import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { packagePath } from '../../support/package-root.js';
import { spliceInProcess } from '../support/cli-in-process.js';
import { temporaryProject } from '../support/cli.js';

const tutorial = fs.readFileSync(packagePath('corpus', 'modules', 'tutorial.ptx'), 'utf8');
const refused = tutorial.replace(/%ctaid\.x/, '%smid');
const refusedLine = refused.split('\n').findIndex((line) => line.includes('%smid')) + 1;

function project(ptx: string) {
  const cwd = temporaryProject({ 'k.ptx': ptx });
  const at = (file: string) => path.join(cwd, 'p', file);
  const splice = (...args: string[]) => spliceInProcess([...args, '--jobs', '1'], { cwd });
  return {
    at,
    splice,
    read: (file: string) => fs.readFileSync(at(file), 'utf8'),
    port: (...args: string[]) =>
      splice('port', 'p', '--corpus', 'k.ptx', '--target', 'gfx1100', ...args),
  };
}

describe('splice port', () => {
  it('translates a range, and stores no source', async () => {
    const { port, at } = project(tutorial);
    const { status, stdout } = await port('--phase', '2');
    expect(stdout).toContain('bit-exact: 1 of 1 phase');
    expect(status).toBe(0);
    expect(fs.readdirSync(at('.'))).toEqual(['recipe.ts']);
  });

  it("emits a range's source, checks an edit of it, and never overwrites that", async () => {
    const { port, splice, at, read } = project(tutorial);
    expect(await port('--phase', '1-2', '--emit-source', '--no-derive')).toMatchObject({
      status: 0,
    });
    const edited = read('native.hip').replace('max_number', 'min_number');
    fs.writeFileSync(at('native.hip'), edited);
    const { status, stdout, stderr } = await splice('--recipe', 'p', '--target', 'gfx1100');
    expect(status).toBe(1);
    expect(stdout + stderr).toContain('phase 2 (lines 84-89)');
    expect(await port('--phase', '1-2', '--emit-source')).toMatchObject({ status: 2 });
    expect(read('native.hip')).toBe(edited);
  });

  it('refuses what it cannot translate by name and line, and writes nothing', async () => {
    const { port, at } = project(refused);
    const { status, stderr } = await port();
    expect(status).toBe(3);
    expect(stderr).toContain(`k.ptx:${refusedLine}`);
    expect(stderr).toContain('mov.u32 cannot be translated: a Radeon has nothing that gives %smid');
    expect(fs.existsSync(at('.'))).toBe(false);
  });

  it('ports the rest of a family if one kernel is refused', async () => {
    const entry = refused
      .slice(refused.indexOf('.visible .entry'))
      .replaceAll('two_layers', 'two_more');
    const { port, read } = project(tutorial + entry);
    const { status, stdout } = await port('--match', 'two_');
    expect(stdout).toMatch(
      /two_layers +gfx1100 .* bit-exact, launch inferred\n.*two_more +refused: mov.u32/,
    );
    expect(status).toBe(3);
    expect(read('recipe.ts')).toContain('// two_more: mov.u32 cannot be translated');
  });

  it.each([[[]], [['--no-derive']]])(
    'is inconclusive on a phase that nothing reaches, with %j',
    async (flags) => {
      const looped = fs.readFileSync(
        packagePath('test', 'fixtures', 'looped', 'kernel.ptx'),
        'utf8',
      );
      const early = 'mad.wide.u32 %to, %thread, 4, %to; st.global.b32 [%to], %sum0;';
      const { port } = project(
        looped.replace(
          'bra $again;',
          `bra $again; ${early} setp.lt.u32 %more, %thread, 5000; @%more ret;`,
        ),
      );
      const { status, stdout } = await port(...flags);
      expect([status, stdout]).toEqual([4, expect.stringMatching(/no input (reached|exercised)/)]);
    },
  );

  it.each(['m32n8k16', 'm8n32k16'])('compares the phase of a wmma of %s', async (shape) => {
    const [a, b, d] = ['a', 'b', 'd'].map(
      (name) => `{${Array.from({ length: 8 }, (_, index) => `%${name}${index}`).join(', ')}}`,
    );
    const { port } = project(`.version 8.0 .target sm_80 .address_size 64
      .visible .entry k(.param .u64 from, .param .u64 to) {
      .reg .b64 %in, %out; .reg .b32 %a<8>, %b<8>; .reg .f32 %d<8>;
      ld.param.u64 %in, [from]; ld.param.u64 %out, [to];
      wmma.load.a.sync.aligned.row.${shape}.global.f16 ${a}, [%in];
      wmma.load.b.sync.aligned.row.${shape}.global.f16 ${b}, [%in+1024];
      wmma.load.c.sync.aligned.row.${shape}.global.f32 ${d}, [%out];
      wmma.mma.sync.aligned.row.row.${shape}.f32.f32 ${d}, ${a}, ${b}, ${d};
      wmma.store.d.sync.aligned.col.${shape}.global.f32 [%out+1024], ${d};
      ret;
      }`);
    expect((await port('--no-derive')).stdout).toMatch(/bit-exact.*: 1 of 1 phase/);
  });

  it('widens phases to the loop that they leave, and passes the range its table', async () => {
    const product = `mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%d0, %d1}, {%a0, %a1}, {%b}, {%d0, %d1};`;
    const { port, read } = project(`.version 8.0 .target sm_80 .address_size 64
      .const .b32 table = 0x3c003800;
      .visible .entry k(.param .u64 from, .param .u64 to) {
      .reg .b64 %in, %out; .reg .b32 %t, %i, %a<2>, %b, %d<2>; .reg .pred %more;
      ld.param.u64 %in, [from]; ld.param.u64 %out, [to]; mov.u32 %t, %tid.x;
      mad.wide.u32 %in, %t, 16, %in; mad.wide.u32 %out, %t, 8, %out;
      ld.global.v4.b32 {%a0, %a1, %d0, %d1}, [%in]; mov.u32 %i, 0;
      again:
      ld.const.b32 %b, [table];
      ${product}
      add.u32 %i, %i, 1; setp.lt.u32 %more, %i, 2; @%more bra again;
      ${product}
      st.global.v2.b32 [%out], {%d0, %d1};
      ret;
      }`);
    const { stdout } = await port('--phase', '1-2', '--emit-source', '--no-derive');
    expect(stdout).toMatch(/bit-exact.*: 2 of 2 phases/);
    expect(stdout).toContain('holds while the host does not overwrite table');
    expect(read('recipe.ts')).toContain("variable0: variableAddress('table')");
  });

  it('names the wmma numerics for f32 accumulators', async () => {
    const { port, read } = project(`.version 8.0 .target sm_80 .address_size 64
      .visible .entry k(.param .u64 from, .param .u64 to) {
      .reg .b64 %in, %out; .reg .b32 %t, %r<6>; .reg .f32 %f<4>;
      ld.param.u64 %in, [from]; ld.param.u64 %out, [to]; mov.u32 %t, %tid.x;
      mad.wide.u32 %in, %t, 32, %in; mad.wide.u32 %out, %t, 16, %out;
      ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%in]; ld.global.v2.b32 {%r4, %r5}, [%in+16];
      mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%f0, %f1, %f2, %f3}, {%r0, %r1, %r2, %r3},
        {%r4, %r5}, {0f00000000, 0f00000000, 0f00000000, 0f00000000};
      st.global.v4.f32 [%out], {%f0, %f1, %f2, %f3};
      ret;
      }`);
    const { status, stdout } = await port();
    expect(stdout).toMatch(/bit-exact: 1 of 1 phase.*numerics: wmma/);
    expect(status).toBe(0);
    expect(read('recipe.ts')).toContain("numerics: 'wmma'");
  });
});
