import { beforeAll, describe, expect, it } from 'vitest';
import { parsePtx } from '../../../ptx/syntax/parse.js';
import { readPtxFile } from '../../../ptx/syntax/read.js';
import type { Launch } from '../../../emulator/machine/launch.js';
import { runLaunch } from '../../../emulator/machine/machine.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { ptxProgram } from '../../../emulator/ptx/program.js';
import { seededLaunches } from '../../../oracle/inputs/seeded-launch.js';
import { decodeShapes } from '../../../recipes/gemma-decode/decode.js';
import { gemmaDecode } from '../../../recipes/gemma-decode/recipe.js';
import { wideShapes } from '../../../recipes/gemma-decode/wide.js';
import { parseTarget } from '../../../support/target.js';
import { decode, pickTokens } from './model-memory.js';
import { modelTokens, runModel } from './model.js';

/** Of the largest value that a launch puts in a buffer. Integers must be equal. */
const TOLERANCE = 2e-6;
const LOOSER: Record<string, number> = {
  // An angle of up to 40 radians has the relative error of `pow`.
  gemma_qkv_post: 2e-5,
  // The error of tanh does not shrink with 1 + tanh, and a large factor may follow.
  gemma_geglu: 1e-5,
  gemma_gelu_vec: 1e-5,
};

const module = readPtxFile(gemmaDecode.standIn!);
const profile = parseProfile('zluda', { target: parseTarget('gfx1100') });
const KERNELS = gemmaDecode.kernels.map(({ entry }) => entry);

const programs = new Map(
  KERNELS.map((kernel) => [kernel, ptxProgram(module, kernel, { profile })]),
);

/** Gives the stand-in and the model the same buffers. The error is in tolerances. */
function compare(launch: Launch, program = programs.get(launch.kernel)!) {
  const { allocations: after, findings } = runLaunch(program, launch);
  expect(findings).toEqual([]);
  const wanted = launch.allocations.map((each) => decode(each, each.bytes));
  runModel(launch, wanted);

  const tolerance = LOOSER[launch.kernel] ?? TOLERANCE;
  const errors = launch.allocations.map((allocation, index) => {
    if (allocation.elementType === 'bf16') return 0;
    const [before, actual] = [allocation.bytes, after[index]].map((bytes) =>
      decode(allocation, bytes),
    );
    let [largest, error] = [0, 0];
    wanted[index].forEach((value, at) => {
      if (value !== before[at]) largest = Math.max(largest, Math.abs(value));
      error = Math.max(error, Math.abs(actual[at] - value));
    });
    if (error === 0) return 0;
    return allocation.elementType === 's32' ? Infinity : error / (tolerance * largest);
  });
  return { launch, after, error: Math.max(...errors) };
}

describe.each(['gentle', 'harsh'] as const)('the stand-in on %s data', (data) => {
  let launches: Launch[];
  let tokens: number[];
  const results: ReturnType<typeof compare>[] = [];
  beforeAll(() => {
    launches = seededLaunches([...decodeShapes(), ...wideShapes()])({
      seed: 1,
      data,
      isStandIn: true,
    });
    tokens = pickTokens(launches, (launch) => {
      const result = compare(launch);
      results.push(result);
      return result.after;
    });
  });
  const resultsOf = (kernel: string) => results.filter(({ launch }) => launch.kernel === kernel);

  it.each(KERNELS)('has %s within tolerance of the f64 model in every launch', (kernel) => {
    const errors = resultsOf(kernel).map(({ error }) => error);
    expect(errors.length).toBeGreaterThanOrEqual(3);
    expect(Math.max(...errors)).toBeLessThan(1);
  });

  it("picks the model's tokens, which are not all alike", () => {
    expect(tokens).toEqual(modelTokens(launches));
    expect(new Set(tokens).size).toBeGreaterThan(1);
  });

  it.each([
    ['gemma_geglu', "gelu's 0.044715 as 0.045", '0f3D372713', '0f3D3851EC'],
    ['gemma_ple_combine', 'the root of a half as 0.7071', '0f3F3504F3', '0f3F350481'],
    ['gemma_qkv_post', 'a cosine for the sine', 'sin.approx', 'cos.approx'],
    ['gemma_attention_512', 'log2(e) as 1.44275', '0f3FB8AA3B', '0f3FB8AC08'],
    ['gemma_resnorm', 'a root for its reciprocal', 'rsqrt.approx', 'sqrt.approx'],
  ])('would put %s out of tolerance with %s', (kernel, _, text, replacement) => {
    const edited = parsePtx(module.text.replaceAll(text, replacement), 'edited.ptx');
    const program = ptxProgram(edited, kernel, { profile });
    const { error } = compare(resultsOf(kernel)[0].launch, program);
    expect(error).toBeGreaterThan(1);
  });
});
