import type { CallParameter, CallSignature } from '../native/call-signature.js';
import type { Cut } from './cut.js';
import type { Region } from './region.js';

/** A cut without its ties to the syntax tree. */
export interface CutSummary {
  readonly region: Pick<Region, 'lines' | 'first' | 'last'>;
  readonly signature: CallSignature;
  readonly liveIns: number;
  /** The names of the live-outs that the PTX computes again. */
  readonly recomputed: readonly string[];
}

export function summariseCut({ region, binding, signature }: Cut): CutSummary {
  const { lines, first, last } = region;
  const recomputed = binding.crossing.exits
    .flatMap(({ liveOuts }) => [...liveOuts])
    .filter(([, value]) => value.kind === 'computed')
    .map(([register]) => register.name);
  return {
    region: { lines, first, last },
    signature: {
      ...signature,
      arguments: signature.arguments.map(unbound),
      results: signature.results.map(unbound),
    },
    liveIns: binding.crossing.liveIns.length,
    recomputed: [...new Set(recomputed)],
  };
}

function unbound({ name, shape, words, uniform }: CallParameter): CallParameter {
  return { name, shape, words, uniform };
}
