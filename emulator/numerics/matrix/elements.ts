import { bf16, e4m3, e5m2, f16, f32, tf32, type NarrowFormat } from '../formats.js';

export const FLOAT_ELEMENTS = { f16, bf16, tf32, f32, e4m3, e5m2 } as const;
export type FloatElement = keyof typeof FLOAT_ELEMENTS;

const INTEGER_WIDTHS = { s4: 4, u4: 4, s8: 8, u8: 8, s32: 32 } as const;
export type IntegerElement = keyof typeof INTEGER_WIDTHS;

/** The type of a matrix's entries. */
export type Element = FloatElement | IntegerElement;

export function isFloatElement(element: Element): element is FloatElement {
  return element in FLOAT_ELEMENTS;
}

export function isFp8(element: string): boolean {
  return element === 'e4m3' || element === 'e5m2';
}

export function widthOf(element: Element): number {
  return isFloatElement(element) ? FLOAT_ELEMENTS[element].width : INTEGER_WIDTHS[element];
}

export function formatOf(element: Element): NarrowFormat {
  if (!isFloatElement(element)) throw new Error(`${element} is no float format`);
  return FLOAT_ELEMENTS[element];
}

/** The returned function ignores the bits above the element's width. */
export function integerDecoder(element: Element): (bits: number) => number {
  const unused = 32 - widthOf(element);
  if (element.startsWith('s')) return (bits) => (bits << unused) >> unused;
  return (bits) => (bits << unused) >>> unused;
}
