import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { check } from '../../../dist/index.js';
import type { Launch } from '../../../emulator/machine/launch.js';
import { pwinLaunches, type PwinStep } from '../../../recipes/pwin/launch.js';
import { layerNamed } from '../../../recipes/pwin/layers.js';
import { pwinRecipe } from '../../../recipes/pwin/recipes.js';
import {
  copyKernels,
  expectFirstWrongPhase,
  failedStages,
  type Edit,
} from '../../support/planted-faults.js';

// The phases of enc0 that the faults touch first.
const EMBEDDING = 1;
const MIX = 3;

// One window, whose first two lines and columns lie outside the grid.
const WINDOW: PwinStep = { width: 6, height: 6, shift: [2, 2] };
const TWO_SETS_OF_WEIGHTS = [WINDOW, { ...WINDOW, newWeights: true }];
const OPTIONS = { targets: ['gfx1201'], jobs: 1 };

// Compiling takes longer than running, so one copy holds all faults and the launch picks one, in a
// byte of the parameter block that pwin does not use.
const FAULTS = ['none', 'mirror', 'swizzle', 'gfx11_layout', 'no_barrier'] as const;
const FAULT_BYTE = 40;
const SWITCH = `
  enum class Fault { ${FAULTS.join(', ')} };
  SPLICE_INLINE bool planted(Fault fault) {
    using Constant = __attribute__((address_space(4))) const uint64_t;
    const uint64_t parameters = ((Constant*)__builtin_amdgcn_dispatch_ptr())[5];
    return Fault(((Constant*)parameters)[${FAULT_BYTE / 8}]) == fault;
  }`;

const EDITS: Edit[] = [
  ['include/splice/device.h', 'struct Index3 {', `${SWITCH}\nstruct Index3 {`],
  [
    'pwin/tokens.h',
    'abs(coordinate);',
    'abs(coordinate) - (planted(Fault::mirror) && coordinate < 0);',
  ],
  ['pwin/prep.h', '(from.kind,', '(planted(Fault::swizzle) ? Fragment::b : from.kind,'],
  [
    'include/splice/tile.h',
    'return (lane & 4) << 1',
    `if (planted(Fault::gfx11_layout))
       return (lane & 8) | (lane & 1) << 2 | (lane & 6) >> 1;
     return (lane & 4) << 1`,
  ],
  [
    'pwin/attention.h',
    'barrier(); // K and V are',
    'if (!planted(Fault::no_barrier)) barrier(); //',
  ],
  // The wrong key is always there, and has no effect before a second launch.
  ['pwin/pwin.hip', '(Parameters, weights)', '(Parameters, width)'],
];

const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'splice test-'));
afterAll(() => fs.rmSync(folder, { recursive: true }));
copyKernels(folder, EDITS);

function enc0(steps: PwinStep[], change: (launches: Launch[]) => Launch[]) {
  return {
    ...pwinRecipe(layerNamed('enc0')),
    launch: (request) => change(pwinLaunches({ ...request, layer: 'enc0', steps })),
  } satisfies ReturnType<typeof pwinRecipe>;
}

function checkWith(fault: (typeof FAULTS)[number], steps = [WINDOW]) {
  const plant = (launch: Launch) => {
    launch.args[FAULT_BYTE] = FAULTS.indexOf(fault);
    return launch;
  };
  const recipe = enc0(steps, (launches) => launches.map(plant));
  const native = { source: 'pwin/pwin.hip', includes: ['include'] };
  return check({ ...recipe, native }, { ...OPTIONS, folder });
}

function failedRuns({ bitExact, reports }: Awaited<ReturnType<typeof check>>) {
  expect(bitExact).toBe(false);
  expect(reports[0].check?.verdict).toBe('failed');
  return reports[0].check!.runs;
}

describe('the check of an edited pwin', { timeout: 120_000 }, () => {
  it('finds no mismatch in a launch that picks no fault, but says that it cannot vouch for the key', async () => {
    const { status, reports } = await checkWith('none');
    expect(status).toBe(4);
    expect(reports[0].check?.gaps).toMatchObject([{ code: 'first-launch-only' }]);
  });

  it('finds a mirror that repeats the edge token, in the embedding', async () => {
    const [run] = failedRuns(await checkWith('mirror'));
    expectFirstWrongPhase(run, EMBEDDING);
    const [{ different }] = failedStages(run);
    const mirroredValues = (64 - 6 * 6) * 32;
    expect(different).toBeLessThanOrEqual(mirroredValues);
    expect(different).toBeGreaterThan(0.9 * mirroredValues);
  });

  it("finds attention tables read with the weights' swizzle, in the product with V", async () => {
    const [run] = failedRuns(await checkWith('swizzle'));
    expectFirstWrongPhase(run, MIX);
  });

  it("finds gfx11's accumulator layout on gfx12, in the embedding", async () => {
    const [run] = failedRuns(await checkWith('gfx11_layout'));
    expectFirstWrongPhase(run, EMBEDDING);
  });

  it('finds a prep image keyed on the wrong field, in the launch with new weights', async () => {
    const [fresh, stale] = failedRuns(await checkWith('none', TWO_SETS_OF_WEIGHTS));
    expect(fresh.problems).toEqual([]);
    expectFirstWrongPhase(stale, EMBEDDING);
  });

  it('reports a race without the barrier after V is stored', async () => {
    const [run] = failedRuns(await checkWith('no_barrier'));
    const race = run.problems.find(({ code }) => code === 'race-read-write');
    expect(race?.message).toMatch(/shared memory/);
  });
});

describe("the limit of d4r's pointer key", { timeout: 120_000 }, () => {
  it('shows as a stale image when new weights take the address of the old', async () => {
    const weightsOf = ({ allocations }: Launch) =>
      allocations.find(({ name }) => name === 'weights');
    const reuseAddress = ([first, second]: Launch[]) => {
      const allocations = second.allocations.map((each) =>
        each === weightsOf(second) ? { ...each, base: weightsOf(first)!.base } : each,
      );
      return [first, { ...second, allocations }];
    };
    const result = await check(enc0(TWO_SETS_OF_WEIGHTS, reuseAddress), OPTIONS);
    const [fresh, stale] = failedRuns(result);
    expect(fresh.problems).toEqual([]);
    expectFirstWrongPhase(stale, EMBEDDING);
  });
});
