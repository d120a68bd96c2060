import type { Dim3 } from '../../emulator/machine/launch.js';
import { badInput } from '../../support/errors.js';

export const WINDOW = 8;
export const CHANNELS = 160;
export const HEADS = 8;
export const BRANCHES = 20;
export const QUERIES = WINDOW * WINDOW;
export const KEYS = 96;
export const LOGITS = 16;
/** The depth of one `mma`, and the width of a head, an MLP branch and a token plane. */
export const STEP = 32;

/** Keeps a token buffer within 160 MiB. */
const MAX_EXTENT = 1024;

export type Point = readonly [x: number, y: number];

/** The field of tokens, and how far its windows start to the left of it and above it. */
export interface Geometry {
  readonly width: number;
  readonly height: number;
  readonly shift: Point;
}

function windowsAlong(extent: number, shift: number): number {
  return Math.ceil((extent + shift) / WINDOW);
}

export function gridOf({ width, height, shift }: Geometry): Dim3 {
  return [windowsAlong(width, shift[0]), windowsAlong(height, shift[1]), 1];
}

/** The largest shift, up to half a window, that needs no further window. */
export function spareShift(extent: number): number {
  return Math.min(WINDOW * windowsAlong(extent, 0) - extent, WINDOW / 2);
}

function checkWholeNumber(name: string, value: number, low: number, high: number): void {
  if (Number.isInteger(value) && value >= low && value <= high) return;
  throw badInput(
    'bad-geometry',
    `the ${name} must be a whole number from ${low} to ${high}, not ${value}`,
  );
}

function checkAxis(name: string, extent: number, shift: number): void {
  checkWholeNumber(name, extent, 1, MAX_EXTENT);
  checkWholeNumber('shift', shift, 0, WINDOW - 1);
  // A window also reads the tokens just outside it.
  const reach = Math.max(shift + 1, WINDOW * windowsAlong(extent, shift) - shift);
  const limit = 2 * extent - 2;
  if (reach <= limit) return;
  throw badInput(
    'bad-geometry',
    `a ${name} of ${extent} with shift ${shift} reaches ${reach} tokens from the origin, but the layer mirrors only ${limit}`,
    { hint: 'Any extent of 9 or more works with every shift.' },
  );
}

export function checkGeometry({ width, height, shift }: Geometry): void {
  checkAxis('width', width, shift[0]);
  checkAxis('height', height, shift[1]);
}

/** Where a key lies, from its window's origin: the window in raster order, then its four sides. */
export function keyPosition(key: number): Point {
  const [along, row] = [key % WINDOW, Math.floor(key / WINDOW)];
  if (key < QUERIES) return [along, row];
  const sides: Point[] = [
    [along, -1],
    [along, WINDOW],
    [-1, along],
    [WINDOW, along],
  ];
  return sides[row - WINDOW];
}
