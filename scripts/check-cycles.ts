/** Fails if value imports form a cycle. Type-only imports may, since they are gone at run time. */
import path from 'node:path';
import { build } from 'rolldown';
import ts from 'typescript';

const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile);
const { fileNames } = ts.parseJsonConfigFileContent(config, ts.sys, process.cwd());

await build({
  input: fileNames,
  platform: 'node',
  external: (id) => !id.startsWith('.') && !path.isAbsolute(id),
  write: false,
  checks: { circularDependency: true },
  onLog(_, { code, message }) {
    if (code !== 'CIRCULAR_DEPENDENCY') return;
    console.error(message.trim());
    process.exitCode = 1;
  },
});
