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
];

/** How far the heap may grow after a full collection. With less, one starts for every launch. */
const GROWTH_PERCENT = 100;
/** Reserving the emulator's memory sets off a collection, while the heap is still nearly empty. */
const GROWTH_PERCENT_WHILE_LOADING = 500;

function setFlags(flags: readonly string[], growthPercent: number): void {
  // Later engines have other flags.
  if (!process.versions.node.startsWith('20.')) return;
  for (const flag of [...flags, `--heap-growing-percent=${growthPercent}`]) {
    v8.setFlagsFromString(flag);
  }
}

/** Holds for the whole process, so only the command does this, and not the API. */
export function tuneEngine(): void {
  setFlags(NODE_20_FLAGS, GROWTH_PERCENT);
}

/** Tunes the engine around `load`, which imports the emulator. */
export async function loadTuned<T>(load: () => Promise<T>): Promise<T> {
  setFlags(NODE_20_FLAGS, GROWTH_PERCENT_WHILE_LOADING);
  return load().finally(tuneEngine);
}
