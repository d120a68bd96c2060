/**
 * Bundles the sources into dist/: loading hundreds of modules one by one slows every command. The
 * code goes into CommonJS chunks for support/load-core.ts, and the entries take what they need from it.
 */
import fs from 'node:fs';
import path from 'node:path';
import { build, type Plugin } from 'rolldown';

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
  'write-file-atomic',
  'zstddec',
];

const common = { platform: 'node', external: EXTERNAL } as const;

const PACKAGE_FOLDER = /^.*[\\/]node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/;

function licenceOf(folder: string): string {
  const { name } = JSON.parse(fs.readFileSync(path.join(folder, 'package.json'), 'utf8'));
  const file = fs.readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} has no licence file, so it cannot be bundled`);
  return `# ${name}\n\n${fs.readFileSync(path.join(folder, file), 'utf8')}`;
}

/** A script that is loaded with its bytecode cannot use `import()`. */
const importsThroughLoader: Plugin = {
  name: 'imports-through-loader',
  renderChunk: (code) =>
    EXTERNAL.reduce(
      (text, name) => text.replaceAll(`import("${name}")`, `importPackage("${name}")`),
      code,
    ),
};

/** Replaces each module that core.ts exports from, so that a process has only one copy of it. */
async function facades(): Promise<Plugin> {
  const library = await build({ ...common, input: 'index.ts', write: false });
  const named = (name: string): string => `export const ${name} = loadCore().${name};`;
  const exportsByFile: Record<string, string[] | undefined> = {
    'index.ts': library.output[0].exports.map(named),
    'recipes/api.ts': [named('check')],
    'cli/program.ts': [named('runCli')],
    'cli/terminal/verdict.ts': [named('formatTarget')],
    'oracle/run/worker.ts': ['export default loadCore().work;'],
  };
  const loader = `import { loadCore } from ${JSON.stringify(path.resolve('support/load-core.ts'))};`;
  return {
    name: 'facades',
    load(id) {
      const exports = exportsByFile[path.relative('.', id).replaceAll(path.sep, '/')];
      return exports && [loader, ...exports].join('\n');
    },
  };
}

// support/package-root.ts counts on lying one folder below dist/.
const chunks = await build({
  ...common,
  input: 'core.ts',
  preserveEntrySignatures: 'allow-extension',
  plugins: [importsThroughLoader],
  output: {
    dir: 'dist/chunks',
    cleanDir: true,
    format: 'cjs',
    strict: true,
    entryFileNames: '[name].cjs',
    chunkFileNames: '[name].cjs',
  },
});
const entries = await build({
  ...common,
  input: Object.fromEntries(ENTRIES.map((entry) => [entry, `${entry}.ts`])),
  plugins: [await facades()],
  output: { dir: 'dist', chunkFileNames: 'chunks/[name].js', minifyInternalExports: false },
});

const files = [...chunks.output, ...entries.output];
const modules = files.flatMap((file) => (file.type === 'chunk' ? file.moduleIds : []));
const folders = new Set(modules.flatMap((id) => PACKAGE_FOLDER.exec(id)?.[0] ?? []));
fs.writeFileSync('dist/bundled-licences.txt', [...folders].sort().map(licenceOf).join('\n'));
