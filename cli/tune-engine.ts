import v8 from 'node:v8';

/**
 * Most of a check is parsing and decoding that runs once, and its hot loops are WebAssembly. Left to
 * itself, Node 20's optimiser spends more on that JavaScript than it saves.
 */
const NODE_20_FLAGS = [
  '--interrupt-budget=300000',
  '--max-inlined-bytecode-size-cumulative=100',
  '--no-polymorphic-inlining',
  '--no-turbo-loop-peeling',
  '--semi-space-growth-factor=16',
  // With less room after a full collection, the next one starts at once, for every launch.
  '--heap-growing-percent=100',
];

/**
 * Holds for the whole process, so only the command does this. Later engines have other flags. Call
 * it after loading: once a flag has changed, Node must compile its own modules afresh.
 */
export function tuneEngine(): void {
  if (!process.versions.node.startsWith('20.')) return;
  for (const flag of NODE_20_FLAGS) v8.setFlagsFromString(flag);
}
