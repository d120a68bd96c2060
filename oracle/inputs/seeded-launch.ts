import { alignUp } from '../../emulator/machine/block.js';
import {
  defaultBase,
  POINTER_BYTES,
  type Allocation,
  type Dim3,
  type Launch,
  type PointerArgument,
} from '../../emulator/machine/launch.js';
import type { DataSet, LaunchBuilder, LaunchRequest } from '../../splicer/recipe/recipe.js';
import { Random } from '../../support/random.js';
import { bytesOf, encodeElements, fill, isElementType, type ElementType } from './fills.js';

const MAX_BUFFER_BYTES = 2 ** 30;

export type ValueAt = (index: number, random: Random, data: DataSet) => number | bigint;

interface Placed {
  /** In the parameter block. By default a parameter follows the one before, at its own alignment. */
  readonly offset?: number;
}

/** Seeded elements of one type. */
interface Elements {
  readonly type: ElementType;
  readonly count: number;
  readonly values?: ValueAt;
}

/** Its `count` is 1 by default. The index that `values` gets goes on from record to record. */
export type RecordField = Omit<Elements, 'count'> & Partial<Pick<Elements, 'count'>>;

export interface BufferParameter extends Placed, Elements {
  readonly kind: 'buffer';
  readonly name: string;
  /** Set if its bytes are records. */
  readonly fields?: readonly Elements[];
}

export interface ScalarParameter extends Placed {
  readonly kind: 'scalar';
  readonly type: ElementType;
  readonly value: number | bigint;
}

export interface InsideParameter extends Placed {
  readonly kind: 'inside';
  readonly buffer: BufferParameter;
  readonly element: number;
}

export type LaunchParameter = BufferParameter | InsideParameter | ScalarParameter;

export interface LaunchShape {
  readonly kernel: string;
  readonly grid: Dim3;
  readonly block: Dim3;
  readonly dynamicSharedBytes?: number;
  readonly parameters: readonly LaunchParameter[];
  /** The size of the parameter block, if it goes on past the last parameter. */
  readonly parameterBytes?: number;
  /** Makes reports say that splice made this launch up. */
  readonly inferred?: boolean;
}

/** A pointer to seeded elements. Outputs are filled too, and are compared wherever they are written. */
export function buffer(
  name: string,
  type: ElementType,
  count: number,
  options: Pick<BufferParameter, 'offset' | 'values'> = {},
): BufferParameter {
  checkType(type);
  if (!Number.isInteger(count) || count < 1 || count * bytesOf(type) > MAX_BUFFER_BYTES) {
    throw new RangeError(`buffer ${name} cannot have ${count} elements; the limit is 1 GiB`);
  }
  return { kind: 'buffer', name, type, count, ...options };
}

/** A pointer to seeded records, whose fields follow each other without padding. Its elements are bytes. */
export function records(
  name: string,
  count: number,
  given: readonly RecordField[],
  options: Placed = {},
): BufferParameter {
  const fields = given.map((field) => ({ ...field, count: field.count ?? 1 }));
  for (const field of fields) checkType(field.type);
  const counts = [count, fields.length, ...fields.map((field) => field.count)];
  if (!counts.every((each) => Number.isInteger(each) && each > 0)) {
    throw new RangeError(`buffer ${name} needs fields, and counts that are positive integers`);
  }
  return { ...buffer(name, 'u8', count * recordBytes(fields), options), fields };
}

function recordBytes(fields: readonly Elements[]): number {
  return fields.reduce((total, { type, count }) => total + count * bytesOf(type), 0);
}

/** A pointer to one element of a buffer. */
export function inside(
  whole: BufferParameter,
  element: number,
  options: Placed = {},
): InsideParameter {
  if (!Number.isInteger(element) || element < 0 || element > whole.count) {
    throw new RangeError(`buffer ${whole.name} has no element ${element}`);
  }
  return { kind: 'inside', buffer: whole, element, ...options };
}

export function scalar(
  type: ElementType,
  value: number | bigint,
  options: Placed = {},
): ScalarParameter {
  checkType(type);
  return { kind: 'scalar', type, value, ...options };
}

/** Recipes are run without a type check. */
function checkType(type: string): void {
  if (!isElementType(type)) throw new TypeError(`'${type}' is not an element type`);
}

/** A recipe's `launch`, for kernels whose parameters are buffers and scalars. */
export function seededLaunch(shape: LaunchShape): LaunchBuilder {
  return (request) => {
    const makeAllocation = allocator(request);
    const shared = once(makeAllocation);
    // Here a buffer that is listed twice is two allocations, unless `inside` points into it.
    const isPointedInto = (whole: BufferParameter): boolean =>
      shape.parameters.some((each) => each.kind === 'inside' && each.buffer === whole);
    return launchOf(shape, (whole) => (isPointedInto(whole) ? shared : makeAllocation)(whole));
  };
}

/** The same for launches that run in order. Each `buffer` is one allocation, wherever it is used. */
export function seededLaunches(
  shapes: readonly LaunchShape[],
): (request: LaunchRequest) => Launch[] {
  return (request) => {
    const allocationOf = once(allocator(request));
    return shapes.map((shape) => launchOf(shape, allocationOf));
  };
}

type Allocator = (whole: BufferParameter) => Allocation;

function allocator({ seed, data }: LaunchRequest): Allocator {
  const random = new Random(seed);
  let count = 0;
  return (whole) => ({
    name: whole.name,
    base: defaultBase(count++),
    bytes: whole.fields
      ? interleaved(whole.fields, whole.count, data, random)
      : contents(whole, data, random),
    // Derived launches find the type of each field from its uses.
    elementType: whole.fields ? undefined : whole.type,
  });
}

function once(makeAllocation: Allocator): Allocator {
  const made = new Map<BufferParameter, Allocation>();
  return (whole) => {
    const allocation = made.get(whole) ?? makeAllocation(whole);
    made.set(whole, allocation);
    return allocation;
  };
}

function launchOf(shape: LaunchShape, allocationOf: Allocator): Launch {
  const { kernel, grid, block, dynamicSharedBytes = 0, parameters, parameterBytes = 0 } = shape;
  let end = 0;
  const placed = parameters.map((parameter) => {
    const size = parameter.kind === 'scalar' ? bytesOf(parameter.type) : POINTER_BYTES;
    const offset = parameter.offset ?? alignUp(end, size);
    end = offset + size;
    return { parameter, offset, end };
  });

  const args = new Uint8Array(Math.max(parameterBytes, ...placed.map((place) => place.end)));
  const allocations: Allocation[] = [];
  const pointers: PointerArgument[] = [];
  for (const { parameter, offset: argumentOffset } of placed) {
    if (parameter.kind === 'scalar') {
      const bytes = encodeElements(parameter.type, 1, () => parameter.value);
      args.set(bytes, argumentOffset);
      continue;
    }
    const { buffer: whole, element } =
      parameter.kind === 'inside' ? parameter : inside(parameter, 0);
    const allocation = allocationOf(whole);
    if (!allocations.includes(allocation)) allocations.push(allocation);
    const offset = element * bytesOf(whole.type);
    pointers.push({ argumentOffset, allocation: allocations.indexOf(allocation), offset });
  }
  const launch = {
    kernel,
    grid,
    block,
    dynamicSharedBytes,
    args,
    allocations,
    pointers,
    images: [],
  };
  return shape.inferred ? { ...launch, inferred: true } : launch;
}

function interleaved(
  fields: readonly Elements[],
  size: number,
  data: DataSet,
  random: Random,
): Uint8Array {
  const bytes = new Uint8Array(size);
  const stride = recordBytes(fields);
  const recordCount = size / stride;
  let offset = 0;
  for (const field of fields) {
    const width = recordBytes([field]);
    const column = contents({ ...field, count: field.count * recordCount }, data, random);
    for (let record = 0; record < recordCount; record++) {
      bytes.set(column.subarray(record * width, (record + 1) * width), record * stride + offset);
    }
    offset += width;
  }
  return bytes;
}

function contents({ type, count, values }: Elements, data: DataSet, random: Random): Uint8Array {
  if (!values) return fill(type, count, data, random);
  return encodeElements(type, count, (index) => values(index, random, data));
}
