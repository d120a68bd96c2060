import path from 'node:path';
import { defineConfig } from 'rolldown';

/** Everything that is started by its path. Each keeps its place under dist/. */
const ENTRIES = [
  'index',
  'vitest-matcher',
  'cli/main',
  'oracle/run/worker',
  'oracle/backends/zluda-process',
];

// Loading our several hundred modules one by one took most of a short command's time.
export default defineConfig({
  input: Object.fromEntries(ENTRIES.map((entry) => [entry, `${entry}.ts`])),
  platform: 'node',
  logLevel: 'silent',
  external: (id) => !id.startsWith('.') && !path.isAbsolute(id) && !id.endsWith('.ts'),
  // support/package-root.ts counts on lying one folder below dist/.
  output: { dir: 'dist', chunkFileNames: 'chunks/[name].js' },
});
