import { createRequire } from 'node:module';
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
  // The kernels ask for it themselves, but a flag that changes later makes the kept bytecode unusable.
  '--experimental-wasm-relaxed-simd',
];

/** Once a flag has changed, Node cannot use the bytecode that it ships for its own modules either. */
const BUILT_INS = [
  'child_process',
  'fs/promises',
  'timers/promises',
  'tty',
  'worker_threads',
  'zlib',
];

/** Holds for the whole process, so only the command does this. Later engines have other flags. */
export function tuneEngine(): void {
  if (!process.versions.node.startsWith('20.')) return;
  const require = createRequire(import.meta.url);
  for (const name of BUILT_INS) require(`node:${name}`);
  for (const flag of NODE_20_FLAGS) v8.setFlagsFromString(flag);
}
