import fs from 'node:fs';
import path from 'node:path';
import { expect } from 'vitest';
import { applyRecipe, type Goal } from '../../oracle/apply-recipe.js';
import { findRecipe } from '../../recipes/bundled.js';
import { requireLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import { temporaryProject } from './cli.js';

/** A copy of the one-line port in fixtures/triple, with a fake ZLUDA compiler in it. */
export async function tripleProject(compilerName: 'zoc' | 'd4r_emit' = 'zoc', behaviour = {}) {
  const cwd = temporaryProject();
  fs.cpSync(packagePath('test', 'fixtures', 'triple'), cwd, { recursive: true });
  const at = (file: string) => path.join(cwd, file);
  const read = (file: string) => fs.readFileSync(at(file), 'utf8');
  const compiler = at(`${compilerName}.mjs`);
  fs.writeFileSync(compiler, `#!${process.execPath}\n${read('fake-compiler.mjs')}`, {
    mode: 0o755,
  });
  const { folder: llvm } = await requireLlvm();
  fs.writeFileSync(at('behaviour.json'), JSON.stringify({ llvm, ...behaviour }));

  const project = {
    cwd,
    compiler,
    at,
    read,
    edit(file: string, before: string, after: string) {
      expect(read(file)).toContain(before);
      fs.writeFileSync(at(file), read(file).replaceAll(before, after));
      return project;
    },
    editNative: (before: string, after: string) =>
      project
        .edit('native.hip', before, after)
        .edit('recipe.ts', packagePath('test', 'fixtures', 'triple'), cwd),
    /** Adds statements after the cut, on line 17. */
    afterCut: (statements: string) =>
      project.edit('kernel.ptx', 'st.global.f32', `${statements}\n\tst.global.f32`),
    withSettings: (settings: string) =>
      project.edit('recipe.ts', '  cuts:', `  zluda: { ${settings} },\n  cuts:`),
    /** What the fake compiler was given, each time that it ran. */
    calls: () =>
      read('calls.jsonl')
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line)),
    async apply(goal: Goal, options = {}) {
      const recipe = await findRecipe(at('recipe.ts'));
      const outcome = await applyRecipe(recipe, goal, { zluda: compiler, jobs: 1, ...options });
      return outcome.targets[0];
    },
    /** The diagnostic that ends a build. */
    failure: (options = {}) =>
      project.apply('build', options).then(
        () => undefined,
        ({ status, diagnostic }) => ({ status, ...diagnostic }),
      ),
  };
  // Compiles are cached by the source's path too, so tests that do not edit it share one file.
  const shared = JSON.stringify(packagePath('test', 'fixtures', 'triple', 'native.hip'));
  return project.edit('recipe.ts', "'native.hip' }", `${shared} }`);
}
