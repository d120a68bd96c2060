import fs from 'node:fs';
import { expect, it } from 'vitest';
import { loadRecipeFile } from '../../splicer/recipe/load.js';
import { splice, temporaryProject } from '../support/cli.js';
import { wholeProject } from '../support/whole-project.js';

/** Checks a wrong port, whose recipe runs `code` as it loads. */
async function checkWrongPort(code: string) {
  const project = wholeProject().edit('recipe.ts', 'const x =', `${code}\nconst x =`);
  const args = ['--recipe', 'recipe.ts', '--target', 'gfx1100', '--entry', 'scale', '--jobs', '1'];
  project.edit('kernels.ptx', 'add.', 'sub.');
  const result = await splice([...args, '--junit', 'junit.xml'], { cwd: project.cwd });
  expect(result.stderr).not.toMatch(/^ *at .*:\d/m);
  const junit = project.at('junit.xml');
  return { ...result, junit: fs.existsSync(junit) ? fs.readFileSync(junit, 'utf8') : '' };
}

it.each([
  ['process.exit(0);', 'may not call process.exit()'],
  ['await new Promise(() => {});', 'can never happen'],
  ['Promise.reject(new Error("unhandled"));', 'could not be loaded: unhandled'],
  ['await new Promise(() => setTimeout(() => { throw 0; }));', 'could not be loaded: 0'],
])('`%s` is an error of its recipe', async (code, message) => {
  const said = expect.stringContaining(message);
  expect(await checkWrongPort(code)).toMatchObject({ status: 2, stderr: said, junit: said });
});

it('timers and listeners neither hide a mismatch nor keep the command from ending', async () => {
  const code = `setInterval(() => (process.exitCode = 0));
    process.on('exit', () => { process.exitCode = 0; process.exit(0); });`;
  expect(await checkWrongPort(code)).toMatchObject({
    status: 1,
    junit: expect.stringContaining('<failure'),
  });
});

/** Runs `action` outside any call of splice's, once the check has begun. */
const later = (action: string) => `const log = console.log;
  console.log = (...parts) => { setImmediate(() => { ${action} }); log(...parts); };`;

it.each(['process.exit(0);', 'void Promise.reject(new Error("late"));'])(
  'a later `%s` ends the command without a verdict',
  async (action) => {
    expect((await checkWrongPort(later(action))).status).toBe(3);
  },
);

it('a recipe cannot take an interrupt for itself', async () => {
  const code = `process.on('SIGINT', () => {}); ${later("process.kill(process.pid, 'SIGINT');")}`;
  expect(await checkWrongPort(code)).toMatchObject({ status: undefined, junit: '' });
});

it.each(['ts', 'mjs'])('loads a .%s recipe as it is now, and keeps the exit code', async (type) => {
  const file = `${temporaryProject()}/recipe.${type}`;
  for (const name of ['first', 'second']) {
    const recipe = { name, native: { source: 'k.hip' }, kernels: [{ entry: 'k' }] };
    fs.writeFileSync(file, `process.exitCode = 7; export default ${JSON.stringify(recipe)};`);
    expect([(await loadRecipeFile(file)).name, process.exitCode]).toEqual([name, undefined]);
  }
});
