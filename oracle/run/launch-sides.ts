/** Launches each side as d4r does. An override may have a prep kernel before it, and post kernels after. */
import { bytesOf, volume, type Launch } from '../../emulator/machine/launch.js';
import {
  mainShape,
  postShapes,
  prepShape,
  type LaunchShape,
} from '../../splicer/override/launch-words.js';
import { badInput, cannotRun } from '../../support/errors.js';
import { sampleBlocks } from './sample-blocks.js';
import { NOTHING_COMPARED } from '../compare/stage-comparison.js';
import { compareBlocks, findRivalTap, splitBlocks, trimBlocks } from './grid-taps.js';
import { followedBy, memoryAfter } from './merge.js';
import { portBudget } from './port-budget.js';
import type { RunRequest, RunResult, Side, SideResult } from './request.js';
import type { BlockProgress, RunsRequests } from './runner.js';
import { contentsOf } from './sequence.js';
import { patchesOf } from './touched-pages.js';
import { MAX_TAP_BYTES } from './with-room.js';
import { historyOf } from './later-launches.js';

const MAX_LDS_BYTES = 65536;

/** Whether each side's block n does all the work of the original's block n. */
export function runsBlockByBlock(sides: readonly Side[]): boolean {
  return sides.every(({ launching }) => launching?.keepsBlocks ?? true);
}

export function launchSides(
  runner: RunsRequests,
  request: RunRequest,
  onProgress?: BlockProgress,
): Promise<RunResult> {
  for (const side of request.sides) if (side.name === 'release') checkLdsFits(side, request.launch);
  const launchAll = runsBlockByBlock(request.sides) ? launchBlockByBlock : launchOneAfterAnother;
  return launchAll(runner, request, onProgress);
}

/** The emulator would give a block any amount. */
function checkLdsFits({ launching, program }: Side, { dynamicSharedBytes }: Launch): void {
  if (!launching || launching.ldsBytes + dynamicSharedBytes <= MAX_LDS_BYTES) return;
  const message =
    `${program.entry} has ${launching.ldsBytes} bytes of LDS and the launch adds ` +
    `${dynamicSharedBytes}, but a block can have ${MAX_LDS_BYTES}`;
  const file = program.kind === 'gfx' ? program.object.file : program.file;
  throw badInput('bad-override', message, { location: { file } });
}

/** After the prep kernels, each block's stages are compared at once. */
async function launchBlockByBlock(
  runner: RunsRequests,
  request: RunRequest,
  onProgress?: BlockProgress,
): Promise<RunResult> {
  const prepared: (readonly SideResult[])[] = [];
  for (const [index, side] of request.sides.entries()) {
    const shapes = prepShapes(side, request.launch);
    const result = await runKernels(runner, { ...side, tapped: false }, shapes, {
      ...request,
      keepStages: false,
      // The original has no prep kernel, so the data that one may go through stands for its work.
      instructionBudget: portBudget(request, bytesOf(request.launch)),
    });
    if (result?.stop) return stoppedAt(index, result, request);
    prepared.push(result?.sides ?? []);
  }

  const sides = request.sides.map((side, index) => ({
    ...after(prepared[index], side, request.launch),
    shape: side.launching && mainShape(side.launching.words, request.launch),
  }));
  const result = await runner.run({ ...request, sides }, onProgress);
  return {
    ...result,
    sides: result.sides.map((main, index) => {
      const mainMemory = prepared[index].length > 0 ? main.memory : undefined;
      const results = [...prepared[index], main];
      return { ...joinKernels(request.sides[index], request.launch, results), mainMemory };
    }),
  };
}

/** Each side runs to its end, with room for the stages of all the original's blocks. */
async function launchOneAfterAnother(
  runner: RunsRequests,
  request: RunRequest,
  onProgress?: BlockProgress,
): Promise<RunResult> {
  const { launch, taps, keepStages } = request;
  checkRoomForAllBlocks(request);
  const sides: SideResult[] = [];
  for (const [index, side] of request.sides.entries()) {
    const phaseMarks = sides.at(-1)?.phaseMarks;
    // One block of the port may do the work of the whole grid, or prepare every buffer.
    const reference = sides.at(0);
    const instructionBudget = reference
      ? portBudget(request, reference.instructions + bytesOf(launch))
      : request.instructionBudget;
    const whole = {
      ...request,
      tapGrid: launch.grid,
      keepStages: false,
      phaseMarks,
      instructionBudget,
    };
    const result = await runKernels(runner, side, allShapes(side, launch), whole, onProgress);
    if (!result) throw new Error('a side has no kernel to run');
    if (result.stop) return stoppedAt(index, result, request);
    if (result.shortfalls.size > 0) return result;
    sides.push(joinKernels(side, launch, result.sides));
  }

  const blocks = sides.map(({ gridTaps }) => gridTaps && splitBlocks(gridTaps, taps));
  const [reference, native] = blocks.filter((each) => each !== undefined);
  return {
    sides: sides.map((side, index) => ({
      ...side,
      rivalTap: side.gridTaps && findRivalTap(side.gridTaps, taps),
      stages: keepStages ? trimBlocks(blocks[index] ?? [], taps) : [],
    })),
    comparisons: compareBlocks(request, reference, native),
    shortfalls: new Map(),
    stop: undefined,
  };
}

/** Runs kernels of one side in order, each on what those before it left, and lists them as `sides`. */
async function runKernels(
  runner: RunsRequests,
  side: Side,
  shapes: readonly LaunchShape[],
  request: RunRequest,
  onProgress?: BlockProgress,
): Promise<RunResult | undefined> {
  let latest: RunResult | undefined;
  for (const shape of shapes) {
    const earlier = latest?.sides ?? [];
    const { program } = side;
    const kernel = { ...program, key: `${program.key} ${shape.kernel}`, entry: shape.kernel };
    const sides = [{ ...after(earlier, side, request.launch), program: kernel, shape }];
    const blocks = sampleBlocks(shape.grid);
    const result = await runner.run({ ...request, sides, blocks }, onProgress);
    if (result.stop) return result;
    latest = { ...result, sides: [...earlier, ...result.sides] };
  }
  return latest;
}

function joinKernels(side: Side, launch: Launch, results: readonly SideResult[]): SideResult {
  const history = historyOf(side, launch, results);
  const joined = results.reduce(followedBy);
  if (!side.launching) return joined;
  return { ...joined, history, variables: [], ownVariables: joined.variables };
}

function after(earlier: readonly SideResult[], side: Side, { allocations }: Launch): Side {
  if (earlier.length === 0) return side;
  const memory = memoryAfter(earlier);
  return {
    ...side,
    patches: memory.slice(0, allocations.length).map(patchesOf),
    memory: contentsOf(memory.slice(allocations.length)),
  };
}

function prepShapes({ launching, skipsPrep }: Side, launch: Launch): LaunchShape[] {
  const prep = launching?.words.prep;
  return prep && !skipsPrep ? [prepShape(prep, launch)] : [];
}

function allShapes(side: Side, launch: Launch): LaunchShape[] {
  const { kernel, grid, block, dynamicSharedBytes } = launch;
  if (!side.launching) return [{ kernel, grid, block, dynamicSharedBytes }];
  const { words } = side.launching;
  return [...prepShapes(side, launch), mainShape(words, launch), ...postShapes(words, launch)];
}

function stoppedAt(side: number, { stop }: RunResult, { taps }: RunRequest): RunResult {
  const comparisons = taps.places.map(() => NOTHING_COMPARED);
  return { sides: [], comparisons, shortfalls: new Map(), stop: stop && { ...stop, side } };
}

function checkRoomForAllBlocks({ launch, taps }: RunRequest): void {
  const bytes = taps.blockBytes * volume(launch.grid);
  if (bytes <= MAX_TAP_BYTES) return;
  const message = `the stages of all blocks take ${bytes} bytes; the limit is ${MAX_TAP_BYTES}`;
  throw cannotRun('too-many-taps', message, {
    hint: 'A kernel with its own order of blocks keeps them all. Use a smaller launch, --phase or --buffers-only.',
  });
}
