/** What a kernel's waves executed. It is plain data, and that of several runs adds up exactly. */
import type { Counts } from './figures.js';

/** In `phases`: what follows a wave's last phase, and all of a wave that has none. */
export const NO_PHASE = 0;

export interface BlockShape {
  readonly waves: number;
  /** Static and dynamic, the caller's included. */
  readonly ldsBytes: number;
}

export interface Execution {
  readonly blocks: number;
  readonly waves: number;
  readonly shapes: readonly BlockShape[];
  readonly total: Counts;
  /** For each figure, the most that one block needed. */
  readonly mostPerBlock: Counts;
  /** Undefined if the tapped build could not show where the phases of every wave lie. */
  readonly phases: ReadonlyMap<number, Counts> | undefined;
  /** These two go by an instruction's index in the listing. */
  readonly executions: Float64Array;
  readonly conflicts: Float64Array;
}

/** By the name of the launched kernel. */
export type Executions = ReadonlyMap<string, Execution>;

function add(first: Float64Array, second: Float64Array): Float64Array {
  return first.map((value, index) => value + second[index]);
}

function addPhases({ phases }: Execution, { phases: more }: Execution): Execution['phases'] {
  if (!phases || !more) return undefined;
  const sums = new Map(phases);
  for (const [phase, counts] of more) {
    const earlier = sums.get(phase);
    sums.set(phase, earlier ? add(earlier, counts) : counts);
  }
  return sums;
}

function addExecution(first: Execution, second: Execution): Execution {
  const isNew = (shape: BlockShape): boolean =>
    !first.shapes.some(
      ({ waves, ldsBytes }) => waves === shape.waves && ldsBytes === shape.ldsBytes,
    );
  return {
    blocks: first.blocks + second.blocks,
    waves: first.waves + second.waves,
    shapes: [...first.shapes, ...second.shapes.filter(isNew)],
    total: add(first.total, second.total),
    mostPerBlock: first.mostPerBlock.map((most, at) => Math.max(most, second.mostPerBlock[at])),
    phases: addPhases(first, second),
    executions: add(first.executions, second.executions),
    conflicts: add(first.conflicts, second.conflicts),
  };
}

export function addExecutions(first?: Executions, second?: Executions): Executions {
  const sums = new Map(first);
  for (const [kernel, execution] of second ?? []) {
    const earlier = sums.get(kernel);
    sums.set(kernel, earlier ? addExecution(earlier, execution) : execution);
  }
  return sums;
}
