/** Bundles the sources into dist/: loading hundreds of modules one by one slows every command. */
import fs from 'node:fs';
import path from 'node:path';
import { build } from 'rolldown';

/** Everything that is started by its path. Each keeps its place under dist/. */
const ENTRIES = [
  'index',
  'vitest-matcher',
  'cli/main',
  'cli/program',
  'oracle/run/worker',
  'oracle/backends/zluda-process',
];

/** These are native, read files of their own, or must be the user's copy. The rest is bundled. */
const EXTERNAL = [
  'fast-xml-parser',
  'jiti',
  'koffi',
  'lz4-napi',
  'tinypool',
  'tree-sitter',
  'tree-sitter-cpp',
  'vitest',
  'zstddec',
];

/**
 * Node spends half a millisecond on each file, and the bundler's own split gives a check eighty.
 * Each of these chunks holds the named modules with all that they import, unless an earlier one does.
 */
const LAYERS = {
  guard: ['cli/guard-process'],
  blocks: ['oracle/run/shared-ranges', 'oracle/run/sent-request', 'emulator/simd/host/load'],
  check: ['oracle/apply-recipe', 'oracle/write-outputs', 'recipes/bundled'],
  command: ['cli/commands/recipe-steps'],
};

const groups = Object.entries(LAYERS).map(([name, modules], index) => ({
  name,
  priority: Object.keys(LAYERS).length - index,
  test: (id: string) => modules.some((module) => path.resolve(id) === path.resolve(`${module}.ts`)),
}));

const PACKAGE_FOLDER = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;

function licenceOf(folder: string): string {
  const { name } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
  const file = fs.readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} has no licence file, so it cannot be bundled`);
  return `# ${name}\n\n${fs.readFileSync(path.join(folder, file), 'utf8')}`;
}

fs.rmSync('dist/chunks', { recursive: true, force: true });
const { output } = await build({
  platform: 'node',
  external: EXTERNAL,
  // Of a package's ES modules, only what is used is bundled.
  resolve: { mainFields: ['module', 'main'] },
  input: Object.fromEntries(ENTRIES.map((entry) => [entry, `${entry}.ts`])),
  // support/package-root.ts counts on lying one folder below dist/.
  output: {
    dir: 'dist',
    chunkFileNames: 'chunks/[name].js',
    codeSplitting: { groups },
    minifyInternalExports: false,
    comments: false,
    // One character outside ASCII would make Node hold a whole chunk in two bytes for each.
    charset: 'ascii',
  },
});

const modules = output.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
const folders = new Set(modules.flatMap((id) => PACKAGE_FOLDER.exec(id)?.[0] ?? []));
fs.writeFileSync('dist/bundled-licences.txt', [...folders].sort().map(licenceOf).join('\n'));
