import fs from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { arenaWords } from '../../oracle/dumps/arena.js';
import { replay } from '../../oracle/replay.js';
import { findRecipe } from '../../recipes/bundled.js';
import { splice } from '../support/cli.js';
import { loopedProject } from '../support/looped-project.js';

it("lays a stage out as a kernel's own stores of its registers would", async () => {
  const project = loopedProject();
  const { cwd } = project;
  // As in d4r's debug builds: word i of 4 goes to base + 8192 * block + 4 * (4 * lane + i).
  const debugStore = `{ .reg .b32 id; .reg .b64 arena; .reg .pred first;
    ld.param.u64 arena, [output]; mov.u32 id, %ctaid.x; mad.wide.u32 arena, id, 8192, arena;
    mov.u32 id, %tid.x; mad.wide.u32 arena, id, 16, arena; setp.lt.u32 first, id, 32;
    @first st.global.v4.b32 [arena+4096], {%square0, %square1, %square2, %square3}; } ret;`;
  project.edit('kernel.ptx', 'ret;', debugStore).edit('recipe.ts', '(1024 * BLOCKS)', '(32768)');
  const dump = ['--side', 'reference', '--phase', '2', '--jobs', '1', '--out', 'dump'];
  const arena = ['--arena', '--arena-base', '4096'];
  expect(await project.step('dump', ...dump, ...arena)).toMatchObject({ status: 0, stderr: '' });

  const { launch } = await findRecipe(path.join(cwd, 'recipe.ts'));
  const input = (launch as (request) => never)({ seed: 1, data: 'gentle' });
  const replayed = await replay(path.join(cwd, 'kernel.ptx'), input, {
    target: 'gfx1100',
    jobs: 1,
  });
  const harness = Buffer.from(replayed.allocations[1]);
  const written = project.read('dump/arena/2.bin');
  expect(written.length).toBe(4096 + 2 * 8192 + 512);
  expect(written.subarray(4096).equals(harness.subarray(4096, written.length))).toBe(true);

  const compare = (bytes: Uint8Array) => {
    fs.writeFileSync(path.join(cwd, 'harness.bin'), bytes);
    return splice(['compare', 'dump/2.bin', 'harness.bin', ...arena], { cwd });
  };
  expect(await compare(harness)).toMatchObject({
    status: 0,
    stdout: "1 of 1 file identical, partial (d4r's arena holds each block's first warp)",
  });
  // Block 1, lane 6, word 3.
  harness[4096 + 8192 + 16 * 6 + 12] ^= 1;
  expect(await compare(harness)).toMatchObject({
    status: 1,
    stdout: expect.stringMatching(/first at block \(1,0,0\).*row 9, column 12/),
  });
  expect(await compare(harness.subarray(0, 9000))).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('the buffer has 9000 bytes, but the stage would end at 20992'),
  });
});

it('widens the slot for a large stage, and refuses a grid whose blocks would share one', () => {
  const shape = { name: '11', elementType: 'f16', elementBytes: 2, rows: 64, columns: 96 };
  const words = arenaWords({ ...shape, blocks: 4, instances: 8 }, [2, 2, 1], 0);
  expect(words.filter((_, index) => index % (32 * 96) === 0).map(({ inArena }) => inArena)).toEqual(
    [0, 1, 5, 6].map((slot) => slot * 16384),
  );
  // Lane 0's word 24 is the first register of the second tile row.
  expect(words[24].inStage).toBe(16 * 96 * 2);
  expect(() => arenaWords({ ...shape, blocks: 12, instances: 8 }, [6, 2, 1], 0)).toThrow(
    'blocks share a slot',
  );
});
