import fs from 'node:fs';
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { expandRecipe } from '../../cli/gate/select.js';
import { temporaryProject } from '../support/cli.js';

it("a user's folder of recipes is not taken for the bundled recipe of that name", () => {
  const files = [
    'pwin/recipe.ts',
    'wmma-gemm/recipe.ts',
    'ds4-hc/report.json',
    'swin-enc5/recipe.ts',
  ];
  const earlierFolder = process.cwd();
  process.chdir(temporaryProject(Object.fromEntries(files.map((file) => [file, '']))));
  onTestFinished(() => process.chdir(earlierFolder));
  expect(['pwin', 'wmma-gemm', 'ds4-hc', 'swin-enc5'].flatMap(expandRecipe)).toEqual([
    'pwin/recipe.ts',
    'wmma-gemm/recipe.ts',
    'ds4-hc',
    'swin-enc5/recipe.ts',
  ]);
});

it('follows links to folders of recipes, each once, and refuses one that leads nowhere', () => {
  const root = temporaryProject({ 'ports/a/recipe.ts': '', 'elsewhere/recipe.ts': '' });
  const ports = path.join(root, 'ports');
  const links = { b: '../elsewhere', c: '../elsewhere', 'a/loop': '..', '.#recipe.ts': 'lock' };
  for (const [name, target] of Object.entries(links))
    fs.symlinkSync(target, path.join(ports, name));
  expect(expandRecipe(ports)).toEqual([`${ports}/a/recipe.ts`, `${ports}/b/recipe.ts`]);

  fs.symlinkSync('../moved', path.join(ports, 'd'));
  expect(() => expandRecipe(ports)).toThrow(`${ports}/d: cannot read: no such file or folder`);
});
