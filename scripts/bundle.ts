/** Bundles the sources into dist/: loading hundreds of modules one by one slows every command. */
import path from 'node:path';
import { build } from 'rolldown';

/** Everything that is started by its path. Each keeps its place under dist/. */
const ENTRIES = [
  'index',
  'vitest-matcher',
  'cli/main',
  'oracle/run/worker',
  'oracle/backends/zluda-process',
];

await build({
  input: Object.fromEntries(ENTRIES.map((entry) => [entry, `${entry}.ts`])),
  platform: 'node',
  external: (id) => !id.startsWith('.') && !path.isAbsolute(id) && !id.endsWith('.ts'),
  // support/package-root.ts counts on lying one folder below dist/.
  output: { dir: 'dist', chunkFileNames: 'chunks/[name].js' },
});
