import { alignUp } from '../../emulator/machine/block.js';
import {
  defaultBase,
  type Allocation,
  type Dim3,
  type Launch,
  type PointerArgument,
} from '../../emulator/machine/launch.js';
import type { DataSet, LaunchBuilder } from '../../splicer/recipe/recipe.js';
import { Random } from '../../support/random.js';
import { bytesOf, encodeElements, fill, isElementType, type ElementType } from './fills.js';

const POINTER_BYTES = 8;
const MAX_BUFFER_BYTES = 2 ** 30;

export type ValueAt = (index: number, random: Random, data: DataSet) => number | bigint;

interface Placed {
  /** In the parameter block. By default a parameter follows the one before, at its own alignment. */
  readonly offset?: number;
}

export interface BufferParameter extends Placed {
  readonly kind: 'buffer';
  readonly name: string;
  readonly type: ElementType;
  readonly count: number;
  readonly values?: ValueAt;
}

export interface ScalarParameter extends Placed {
  readonly kind: 'scalar';
  readonly type: ElementType;
  readonly value: number | bigint;
}

export type LaunchParameter = BufferParameter | ScalarParameter;

export interface LaunchShape {
  readonly kernel: string;
  readonly grid: Dim3;
  readonly block: Dim3;
  readonly dynamicSharedBytes?: number;
  readonly parameters: readonly LaunchParameter[];
  /** The size of the parameter block, if it goes on past the last parameter. */
  readonly parameterBytes?: number;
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
  const { kernel, grid, block, dynamicSharedBytes = 0, parameters, parameterBytes = 0 } = shape;
  let end = 0;
  const placed = parameters.map((parameter) => {
    const size = parameter.kind === 'buffer' ? POINTER_BYTES : bytesOf(parameter.type);
    const offset = parameter.offset ?? alignUp(end, size);
    end = offset + size;
    return { parameter, offset, end };
  });

  return ({ seed, data }): Launch => {
    const random = new Random(seed);
    const args = new Uint8Array(Math.max(parameterBytes, ...placed.map((place) => place.end)));
    const allocations: Allocation[] = [];
    const pointers: PointerArgument[] = [];
    for (const { parameter, offset } of placed) {
      if (parameter.kind === 'scalar') {
        args.set(
          encodeElements(parameter.type, 1, () => parameter.value),
          offset,
        );
        continue;
      }
      const allocation = allocations.length;
      const bytes = contents(parameter, data, random);
      allocations.push({ name: parameter.name, base: defaultBase(allocation), bytes });
      pointers.push({ argumentOffset: offset, allocation, offset: 0 });
    }
    return { kernel, grid, block, dynamicSharedBytes, args, allocations, pointers, images: [] };
  };
}

function contents(
  { type, count, values }: BufferParameter,
  data: DataSet,
  random: Random,
): Uint8Array {
  if (!values) return fill(type, count, data, random);
  return encodeElements(type, count, (index) => values(index, random, data));
}
