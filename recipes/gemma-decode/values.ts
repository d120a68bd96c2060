/**
 * Seeded buffers, scaled so that activations stay near 1 through every layer.
 *
 * Gentle values are spread evenly, and harsh ones over 15 binades.
 */
import { buffer, type BufferParameter, type ValueAt } from '../../oracle/inputs/seeded-launch.js';

/** Gentle values are even, with a deviation of 1. Harsh ones have about 1.8, over 15 binades. */
function spread(scale: number): ValueAt {
  return (_, random, data) => {
    if (data === 'gentle') return scale * Math.sqrt(3) * random.uniform(-1, 1);
    const magnitude = random.uniform(1, 2) * 2 ** random.integer(-12, 2);
    return scale * (random.chance(0.5) ? magnitude : -magnitude);
  };
}

export function matrix(name: string, rows: number, columns: number): BufferParameter {
  return buffer(name, 'bf16', rows * columns, { values: spread(1 / Math.sqrt(columns)) });
}

/** Row `n + rows / 2` repeats row n, so that every product with it comes twice. */
export function twinnedMatrix(name: string, rows: number, columns: number): BufferParameter {
  const half = (rows / 2) * columns;
  const draw = spread(1 / Math.sqrt(columns));
  const drawn: (number | bigint)[] = [];
  const values: ValueAt = (index, random, data) => {
    if (index < half) drawn[index] = draw(index, random, data);
    return drawn[index % half];
  };
  return buffer(name, 'bf16', rows * columns, { values });
}

export function normWeights(name: string, count: number, scale = 1): BufferParameter {
  return buffer(name, 'bf16', count, { values: (_, random) => scale * random.uniform(0.5, 1.5) });
}

export function activations(name: string, count: number, scale = 1): BufferParameter {
  return buffer(name, 'f32', count, { values: spread(scale) });
}

export function integers(name: string, values: readonly number[]): BufferParameter {
  return buffer(name, 's32', values.length, { values: (index) => values[index] });
}

/** Places for tokens, which hold none yet. */
export function tokenSlots(name: string, count: number): BufferParameter {
  return buffer(name, 's32', count, { values: () => -1 });
}
