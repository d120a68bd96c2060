#!/usr/bin/env node
import type * as Core from '../core.js';
import { keepBytecode, loadCore } from '../support/load-core.js';
import { tuneEngine } from './tune-engine.js';

// A reader that stops early, such as `head`, is no error.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
});

tuneEngine();
const { hasChecked, runCli } = loadCore() as typeof Core;
await runCli(process.argv.slice(2));
// Only a check compiles most of what a later one needs.
if (hasChecked()) keepBytecode();
