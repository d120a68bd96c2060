/**
 * The formulas of corpus/modules/ds4-hc.cu in f64. The stand-ins lie within 2e-6 of them. A missing
 * epsilon, one more iteration or a transposed matrix exceeds that more than a hundredfold.
 */
import type { ParameterReader } from '../../support/stand-in-run.js';
import { range, transposed } from '../shared/model-grids.js';

/** Wrong formulas, to show that the tolerance tells them from the right ones. */
export type Mistake =
  | 'no epsilon in pre'
  | 'no epsilon after the softmax'
  | 'sums that start from zero'
  | 'one more iteration'
  | 'a transposed matrix'
  | 'no epsilon in the norm';

/** What the kernel wrote, and what the model says. */
export type Comparison = [actual: number[], expected: number[]];

const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
const sigmoid = (x: number) => 1 / (1 + Math.exp(-x));

function split(parameters: ParameterReader, mistake?: Mistake): Comparison {
  const [out, logits, scales, bias] = range(4).map(() => parameters.array());
  const iterations = parameters.u32() + Number(mistake === 'one more iteration');
  const epsilon = parameters.f32();
  const epsilonUnless = (omitted: Mistake) => (mistake === omitted ? 0 : epsilon);
  const divideRows = (rows: number[][]) =>
    rows.map((row) => row.map((x) => x / (epsilonUnless('sums that start from zero') + sum(row))));
  const divideColumns = (rows: number[][]) => transposed(divideRows(transposed(rows)));

  const expected = range(out.length / 24).flatMap((token) => {
    const [pre, post, ...rows] = range(6).map((group) =>
      range(4).map(
        (i) =>
          logits[24 * token + 4 * group + i] * scales[Math.min(group, 2)] + bias[4 * group + i],
      ),
    );
    const powers = rows.map((row) => row.map(Math.exp));
    let matrix = divideColumns(
      powers.map((row) =>
        row.map((x) => x / sum(row) + epsilonUnless('no epsilon after the softmax')),
      ),
    );
    for (let done = 1; done < iterations; done++) matrix = divideColumns(divideRows(matrix));
    return [
      ...pre.map((x) => sigmoid(x) + epsilonUnless('no epsilon in pre')),
      ...post.map((x) => 2 * sigmoid(x)),
      ...matrix.flat(),
    ];
  });
  return [out, expected];
}

/** By token, then value: the sum over the streams of `residual`, each times its weight. */
function mix(
  residual: number[],
  width: number,
  streams: number,
  weight: (token: number, stream: number) => number,
) {
  return range(residual.length / streams / width).map((token) =>
    range(width).map((d) =>
      sum(
        range(streams).map((h) => residual[(token * streams + h) * width + d] * weight(token, h)),
      ),
    ),
  );
}

function weightedSum(parameters: ParameterReader): Comparison[] {
  const [out, residual, pre] = range(3).map(() => parameters.array());
  const [width, streams, stride] = range(3).map(() => parameters.u32());
  return [[out, mix(residual, width, streams, (token, h) => pre[token * stride + h]).flat()]];
}

function generalMixing(parameters: ParameterReader) {
  const [post, matrix] = range(2).map(() => parameters.array());
  const [postStride, matrixStride, width, streams] = range(4).map(() => parameters.u32());
  return { post, matrix, postStride, matrixStride, width, streams };
}

function mixingOfFour(parameters: ParameterReader) {
  const mixing = parameters.array();
  const layout = { postStride: 24, matrixStride: 24, width: parameters.u32(), streams: 4 };
  return { post: mixing.slice(4), matrix: mixing.slice(8), ...layout };
}

function expand(kernel: string, parameters: ParameterReader, mistake?: Mistake): Comparison[] {
  const [, form, ...types] = kernel.split('_');
  const addends = types.map((type) => parameters.array(type as 'f16' | 'f32'));
  const [out, residual] = range(2).map(() => parameters.array());
  const { post, matrix, postStride, matrixStride, width, streams } =
    form === 'expand4' ? mixingOfFour(parameters) : generalMixing(parameters);
  const element = (from: number, to: number) =>
    mistake === 'a transposed matrix' ? streams * to + from : streams * from + to;

  const mixed = range(streams).map((to) =>
    mix(
      residual,
      width,
      streams,
      (token, from) => matrix[token * matrixStride + element(from, to)],
    ),
  );
  const expected = range(mixed[0].length).flatMap((token) =>
    range(streams).flatMap((to) =>
      range(width).map((d) => {
        const block = sum(addends.map((values) => values[token * width + d]));
        return block * post[token * postStride + to] + mixed[to][token][d];
      }),
    ),
  );
  return [[out, expected]];
}

function fused(kernel: string, parameters: ParameterReader, mistake?: Mistake): Comparison[] {
  const [mixing, expectedMixing] = split(parameters, mistake);
  const [out, residual] = range(2).map(() => parameters.array());
  const width = parameters.u32();
  const sums = mix(residual, width, 4, (token, h) => expectedMixing[24 * token + h]);
  const comparisons: Comparison[] = [
    [mixing, expectedMixing],
    [out, sums.flat()],
  ];
  if (kernel === 'hc_fused') return comparisons;

  const epsilon = parameters.f32() * Number(mistake !== 'no epsilon in the norm');
  const [normed, weights] = range(2).map(() => parameters.array());
  const expected = sums.flatMap((values) => {
    const rms = Math.sqrt(sum(values.map((x) => x * x)) / width + epsilon);
    return values.map((x, d) => (x / rms) * weights[d]);
  });
  return [...comparisons, [normed, expected]];
}

/** One comparison for each buffer that the kernel writes. */
export function model(
  kernel: string,
  parameters: ParameterReader,
  mistake?: Mistake,
): Comparison[] {
  if (kernel === 'hc_split') return [split(parameters, mistake)];
  if (kernel === 'hc_weighted_sum') return weightedSum(parameters);
  return (kernel.startsWith('hc_fused') ? fused : expand)(kernel, parameters, mistake);
}
