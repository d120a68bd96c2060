/** What scripts/bundle.ts makes one file of: all that a check needs, and what the entries ask of it. */
export * from './index.js';
export { hasChecked } from './cli/commands/recipe-steps.js';
export { runCli } from './cli/program.js';
export { formatTarget } from './cli/terminal/verdict.js';
export { default as work } from './oracle/run/worker.js';
