import type { DotStep } from '../numerics/matrix/products.js';

/** d4r gives a NaN the sign that the card's f64 arithmetic leaves, which is not modelled. */
const NAN = 0x7e00;

/** The one step of a product under d4r's `WMMA_F16_REFERENCE`: f64 additions, in order. */
export const doublesStep: DotStep = (products, sum, running) => {
  const total = products.reduce((sofar, { value }) => sofar + value, running.decode(sum));
  return Number.isNaN(total) ? NAN : running.encode(total);
};
