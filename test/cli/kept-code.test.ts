import fs from 'node:fs';
import path from 'node:path';
import { execaNode } from 'execa';
import { expect, it } from 'vitest';
import { loadRecipeFile } from '../../splicer/recipe/load.js';
import { packagePath } from '../../support/package-root.js';
import { temporaryProject } from '../support/cli.js';
import { loopedProject } from '../support/looped-project.js';
import { ownCache } from '../support/own-cache.js';

it('uses kept bytecode only if it is whole, and of the very same code', async () => {
  const cache = ownCache();
  const coreSaying = (word: string) => `exports.say = () => console.log('${word}');`;
  const folder = temporaryProject({
    'package.json': '{ "type": "module" }',
    'main.js': `import { keepBytecode, loadCore } from './dist/chunks/load-core.js';
      loadCore().say();
      keepBytecode();`,
  });
  fs.symlinkSync(packagePath('node_modules'), path.join(folder, 'node_modules'));
  const filter = (file: string) => !file.endsWith('.cjs');
  fs.cpSync(packagePath('dist', 'chunks'), path.join(folder, 'dist/chunks'), {
    recursive: true,
    filter,
  });
  const run = async (word: string) => {
    fs.writeFileSync(path.join(folder, 'dist/chunks/core.cjs'), coreSaying(word));
    expect((await execaNode(path.join(folder, 'main.js'))).stdout).toBe(word);
    return cache.entries('bytecode').map((file) => fs.statSync(file).ino);
  };

  const written = await run('one');
  expect(await run('one')).toEqual(written);
  cache.damage('bytecode');
  expect(await run('one')).not.toEqual(written);
  // Of the same length, which is all that V8 compares.
  expect(await run('two')).toHaveLength(2);
});

it('translates a recipe again if it or a file that it imports has changed, or the entry is damaged', async () => {
  const cache = ownCache();
  const project = loopedProject().edit('recipe.ts', "name: 'looped'", 'name');
  project.edit('recipe.ts', 'const BLOCKS', "import { name } from './name.js';\nconst BLOCKS");
  const load = (name: string) => {
    fs.writeFileSync(path.join(project.cwd, 'name.ts'), `export const name: string = '${name}';`);
    return loadRecipeFile(path.join(project.cwd, 'recipe.ts'));
  };
  expect([(await load('one')).name, (await load('two')).name]).toEqual(['one', 'two']);
  expect(cache.entries('recipe')).toHaveLength(3);
  project.edit('recipe.ts', 'gfx1100', 'gfx1201');
  expect((await load('two')).targets).toEqual(['gfx1201']);
  cache.damage('recipe');
  expect(await load('two')).toMatchObject({ name: 'two', targets: ['gfx1201'] });
});
