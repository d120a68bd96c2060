// https://docs.nvidia.com/cuda/parallel-thread-execution/#special-registers
import type { SpecialOperand } from '../../../ptx/syntax/ast.js';
import type { Builder } from '../ir/builder.js';
import type { Value } from '../ir/graph.js';
import { input } from '../ir/operations.js';
import { U32 } from '../ir/types.js';
import type { Site } from './site.js';

export interface BlockShape {
  /** Those that are known, from x on. */
  readonly extents: readonly number[];
  readonly maxThreads: number;
  /** Whether x is a multiple of 32, so that a warp's lanes differ only in the low bits of `%tid.x`. */
  readonly hasWholeRows: boolean;
}

const AXES = ['x', 'y', 'z'];
const LANE_BITS = 31;

function uniform(build: Builder, text: string, label: string, mayBeSet?: number): Value {
  return build.input(input(text, U32, 'agree'), label, mayBeSet);
}

function ofWarp(build: Builder, text: string, label: string, mayBeSet: number): Value {
  return build.input({ ...input(text, U32, 'agree'), name: 'of-warp' }, label, mayBeSet);
}

function threadIndex(build: Builder, shape: BlockShape, axis: number): Value {
  const limit = shape.extents.at(axis) ?? shape.maxThreads / (shape.extents.at(0) ?? 1);
  const mayBeSet = 2 ** Math.ceil(Math.log2(limit)) - 1;
  if (mayBeSet === 0) return build.constant(32, 0);
  const [text, label] = [`thread_index().${AXES[axis]}`, `thread_${AXES[axis]}`];
  if (!shape.hasWholeRows)
    return build.input({ ...input(text, U32, 'differ'), name: 'of-warp' }, label, mayBeSet);
  if (axis > 0) return ofWarp(build, `uniform(${text})`, label, mayBeSet);
  if (mayBeSet === LANE_BITS) return build.lane();
  const warpStart = ofWarp(build, `uniform(${text}) & ~31u`, 'warp_x', mayBeSet & ~LANE_BITS);
  return build.add(warpStart, build.lane());
}

function laneMask(build: Builder, kind: string): Value | undefined {
  const own = build.integer('shl', build.constant(32, 1), build.lane());
  const below = build.add(own, -1);
  const upTo = build.integer('or', below, own);
  const masks = { eq: own, lt: below, le: upTo, gt: build.not(upTo), ge: build.not(below) };
  return Object.entries(masks).find(([name]) => name === kind)?.[1];
}

function valueOf(
  build: Builder,
  shape: BlockShape,
  { name, element }: SpecialOperand,
): Value | undefined {
  if (name === '%laneid') return build.lane();
  if (name === '%warpid') return ofWarp(build, 'warp_index()', 'warp', 31);
  if (name.startsWith('%lanemask_')) return laneMask(build, name.slice(-2));

  const axis = AXES.indexOf(element ?? '');
  if (axis < 0) return undefined;
  if (name === '%tid') return threadIndex(build, shape, axis);
  if (name === '%ctaid') return uniform(build, `block_index().${element}`, `block_${element}`);
  if (name === '%nctaid') return uniform(build, `grid_size().${element}`, `blocks_${element}`);
  if (name !== '%ntid') return undefined;
  if (axis < shape.extents.length) return build.constant(32, shape.extents[axis]);
  const mayBeSet = axis === 0 && shape.hasWholeRows ? 2047 & ~LANE_BITS : 2047;
  return uniform(build, `block_size().${element}`, `threads_${element}`, mayBeSet);
}

export function specialRegister(site: Site, operand: SpecialOperand): Value {
  const value = valueOf(site.build, site.context.blockShape, operand);
  if (!value) throw site.refuse(`a Radeon has nothing that gives ${operand.name}`);
  return value;
}
