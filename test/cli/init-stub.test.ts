import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { spliceInProcess } from '../support/cli-in-process.js';
import { temporaryProject } from '../support/cli.js';

const mma = (d: number, a: number, b: number) =>
  `mma.sync.aligned.m16n8k16.row.col.s32.s8.s8.s32 {%d${d}, %d${d + 1}, %d${d + 2}, %d${d + 3}}, {%a${a}, %a${a + 1}}, {%b${b}}, {0, 0, 0, 0};`;

/** Three products of two A and three B, whose sums are used up by line 13. */
const KERNEL = `.version 8.0 .target sm_80 .address_size 64
  .visible .entry k(.param .u64 memory, .param .u32 stride) { .reg .b64 %rd<4>; .reg .b32 %r<6>, %a<4>, %b<4>, %d<12>;
  ld.param.u64 %rd0, [memory]; ld.param.u32 %r0, [stride]; mov.u32 %r1, %tid.x; add.s32 %r2, %r1, 1;
  cvta.to.global.u64 %rd1, %rd0; mad.wide.u32 %rd2, %r2, %r0, %rd1;
  ld.global.v4.b32 {%a0, %a1, %a2, %a3}, [%rd2]; ld.global.v4.b32 {%b0, %b1, %b2, %b3}, [%rd2+16];
  shl.b32 %r3, %r0, 2;
  mov.b32 %r4, 7;
  ${mma(0, 0, 0)}
  ${mma(4, 2, 1)}
  ${mma(8, 0, 2)}
  add.s32 %r4, %r4, %d0;
  add.s32 %r4, %r4, %d5;
  mad.lo.s32 %r4, %d10, %r3, %r4;
  st.global.b32 [%rd2], %r4;
  ret; }
`;

async function start(lines: string) {
  const cwd = temporaryProject({ 'k.ptx': KERNEL });
  const splice = (...args: string[]) => spliceInProcess(args, { cwd });
  await splice('init', 'port', '--corpus', 'k.ptx', '--lines', lines);
  return { splice, read: (name: string) => fs.readFileSync(path.join(cwd, 'port', name), 'utf8') };
}

describe("init's stub", () => {
  it('describes separate products as such, and offers no role that holds only one B', async () => {
    const { read } = await start('8-13');
    expect(read('native.hip')).toContain(
      [
        '  // These are 3 separate products. Product i is tapped from row 16 * i on.',
        '  // Each is D (16 x 8 s32) = A (16 x 16 s8) x B (16 x 8 s8) + C',
        '  // 2 different A, by product: 0 1 0',
        '  // 3 different B, by product: 0 1 2',
      ].join('\n'),
    );
    expect(read('recipe.ts')).not.toContain("operand(1, 'B')");
  });

  it('says where each live-in comes from, and asks for no dead sum', async () => {
    const { read, splice } = await start('8-13');
    const source = read('native.hip');
    expect(source).toMatch(/in\.r3 +line 6: param\[8\] << 2\n/);
    expect(source).toMatch(/in\.r4 +line 7: 7; the range changes it on lines 11, 12, 13\n/);
    expect(source).toMatch(
      /in\.b1 +line 5: ld.global.v4.b32\(\(%tid.x \+ 1\) \* param\[8\] \+ param\[0\] \+ 16\)\[1\]\n/,
    );
    expect(source).toMatch(/out\.r4 +lines 11, 12, 13\n/);
    expect(read('recipe.ts')).toContain('results: { out: liveOuts() }');
    const built = await splice('build', '--recipe', 'port/recipe.ts', '--target', 'gfx1201');
    expect(built.status).toBe(0);
  });

  it('keeps that comment true when the range is widened', async () => {
    const { read, splice } = await start('8-13');
    const { stdout } = await splice('init', 'port', '--lines', '6-14');
    expect(stdout).not.toContain('no longer looks');
    expect(read('native.hip')).toMatch(/in\.r0 +line 3: param\[8\]\n/);
    expect(read('native.hip')).not.toMatch(/in\.r3|out\.r4/);
  });
});
