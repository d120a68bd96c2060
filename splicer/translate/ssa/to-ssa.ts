/** The first pass: from typed PTX to blocks of values, each still in PTX's own lane. */
import { reachOf } from '../../../emulator/ptx/layout/reach.js';
import { accessesOf } from '../../../ptx/instruction/accesses.js';
import type { Instruction, Variable } from '../../../ptx/syntax/ast.js';
import { symbolsIn } from '../../../ptx/syntax/operands.js';
import { remembered } from '../../../support/lazy.js';
import { finishCopies } from '../forms/copies.js';
import { CARRY } from '../forms/integer.js';
import { lowerInstruction } from '../forms/table.js';
import type { Frame, FrameExit, TranslationJob } from '../frame.js';
import { Builder } from '../ir/builder.js';
import type { Block } from '../ir/graph.js';
import { effect, input, pure } from '../ir/operations.js';
import { BOOL, U32, unsigned, VOID } from '../ir/types.js';
import { enterCall, returnFromCall } from './calls.js';
import { orderBlocks } from './order-blocks.js';
import { outlineBlocks, type Step } from './outline.js';
import { cellOfRegister, Site, type Context } from './site.js';
import type { BlockShape } from './special-registers.js';
import { Taps } from './taps.js';
import { Variables, type Storage } from './variables.js';

export interface Graph {
  /** In reverse postorder. */
  readonly blocks: readonly Block[];
  readonly build: Builder;
  /** Whether all 32 lanes of every warp are known to start together. */
  readonly startsWhole: boolean;
}

export function toSsa(job: TranslationJob, frame: Frame): Graph {
  const { module, entry } = job.kernel;
  const taps = new Taps(job.stages);
  const outline = outlineBlocks(module, entry, frame, taps.statementIndices());
  const blocks = orderBlocks(outline);
  const stepsOf = (block: Block): Step[] => outline.steps.get(block) ?? [];

  const writers = new Map<Storage, Set<Block>>();
  for (const block of blocks) {
    for (const storage of stepsOf(block).flatMap((step) => writtenBy(step, taps))) {
      remembered(writers, storage, () => new Set<Block>()).add(block);
    }
  }
  const build = new Builder(outline.entry);
  const variables = new Variables(build, blocks, writers);
  const instructions = [...reachOf(entry).functions].flatMap(({ statements }) =>
    statements.filter((statement) => statement.kind === 'instruction'),
  );
  const context: Context = {
    job,
    frame,
    build,
    variables,
    blockShape: blockShapeOf(job, instructions),
    genericIsGlobal: !instructions.some(makesGenericAddress),
    pendingCopies: [],
  };

  start(context);
  for (const block of blocks) {
    build.block = block;
    for (const step of stepsOf(block)) take(context, step, taps);
    finishCopies(context);
  }
  variables.finishPhis();
  return { blocks, build, startsWhole: frame.startsWhole && context.blockShape.hasWholeRows };
}

function makesGenericAddress({ form: { name, spaces, options } }: Instruction): boolean {
  const isWindow = spaces.includes('shared') || spaces.includes('local');
  return name === 'cvta' && isWindow && !options.includes('to');
}

function requiredBlock({ kernel }: TranslationJob): number[] | undefined {
  const values = kernel.entry.directives.find(({ name }) => name === 'reqntid')?.values;
  return values && [0, 1, 2].map((axis) => values.at(axis) ?? 1);
}

/** Only matrix code gains from knowing how threads lie in warps, so no other assumes anything. */
function blockShapeOf(job: TranslationJob, instructions: readonly Instruction[]): BlockShape {
  const { maxThreads, blockWidth } = job;
  const extents = requiredBlock(job) ?? (typeof blockWidth === 'number' ? [blockWidth] : []);
  const assumesRows = blockWidth === undefined && instructions.some(({ form }) => form.mma);
  const hasWholeRows = extents.length > 0 ? extents[0] % 32 === 0 : assumesRows;
  return { extents, maxThreads, hasWholeRows };
}

function start(context: Context): void {
  const { build, variables, frame, blockShape, job } = context;
  const width = blockShape.extents.at(0);
  if (!requiredBlock(job) && (blockShape.hasWholeRows || width)) {
    const test = width ? `== ${width}` : '% 32 == 0';
    build.append(effect(`require(block_size().x ${test})`, [], VOID, { space: 'local' }));
  }
  for (const [register, text] of frame.liveIns) {
    const cell = cellOfRegister(context, register);
    const type =
      register.type === 'f32' || register.type === 'f64' ? cell.type : unsigned(cell.type.bits);
    variables.write(
      cell,
      build.input({ ...input(text, type, 'differ'), name: 'of-warp' }, cell.label),
    );
  }
}

function storagesOf(variables: readonly Variable[]): Storage[] {
  return variables.map((variable) => variable.register ?? variable);
}

/** It may list more than is written, which only costs a phi. */
function writtenBy(step: Step, taps: Taps): Storage[] {
  if (step.kind === 'tap') return taps.writtenAt(step.statement);
  if (step.kind === 'enter') return storagesOf(step.callee.parameters);
  if (step.kind !== 'run' && step.kind !== 'return') return [];
  const { instruction } = step;
  const { name, writesCarry } = instruction.form;
  const slots = name === 'st' || name === 'call' ? symbolsIn([instruction]) : [];
  return [...accessesOf(instruction).writes, ...slots, ...(writesCarry ? [CARRY] : [])];
}

function take(context: Context, step: Step, taps: Taps): void {
  const { build } = context;
  if (step.kind === 'leave') return handOver(context, step.exit);
  if (step.kind === 'tap') return taps.add(context, step.statement, step.when);

  const { instruction } = step;
  build.line = instruction.firstLine;
  const site = new Site(context, instruction, step.kind === 'run' && step.isGuarded);
  switch (step.kind) {
    case 'run':
      return lowerInstruction(site);
    case 'enter':
      return enterCall(site, step.callee);
    case 'return':
      return returnFromCall(site, step.callee);
    case 'test':
      build.block.condition = instruction.guard && site.read(instruction.guard, 'pred');
      return;
    case 'case':
      build.block.condition = build.apply(pure(`$0 == ${step.index}`, [U32], BOOL), site.source(0));
  }
}

function handOver(context: Context, { results }: FrameExit): void {
  for (const [register, target] of results) {
    const cell = cellOfRegister(context, register);
    const type =
      register.type === 'f32' || register.type === 'f64' ? cell.type : unsigned(cell.type.bits);
    const assign = effect(`${target} = $0`, [type], VOID, { space: 'local' });
    context.build.append(assign, context.variables.read(cell));
  }
}
