import { typeBits } from '../../ptx/syntax/types.js';
import type { Image, ImageArgument } from '../../emulator/machine/launch.js';
import { FLOAT_FORMATS, floats } from './float-values.js';
import { spellings, typeOf } from './spellings.js';
import { integers, packed, predicates, type Values, type Width } from './values.js';

/** One instruction form with the few statements that show what it does. A thread is a sample. */
export interface Form {
  readonly name: string;
  /** The values of `%a0`, `%a1` and so on. */
  readonly inputs: readonly Values[];
  /** The widths of `%d0`, `%d1` and so on, which start as 0. */
  readonly outputs: readonly Width[];
  /** May also use what `PRELUDE` in form-case.ts declares. */
  readonly body: string;
  /** Random samples beside the edge values. */
  readonly randomSamples?: number;
  /** Runs 32 random samples and no others, for forms whose warps would write to the same place. */
  readonly isOneWarp?: boolean;
  /** What `%memory` points to. It is recorded too. */
  readonly memory?: Uint8Array;
  /** What `%image` is a handle of. A surface's texels are recorded too. */
  readonly image?: FormImage;
  readonly approximation?: Approximation;
}

export interface FormImage extends Pick<ImageArgument, 'kind' | 'sampler'> {
  readonly shape: Omit<Image, 'allocation'>;
  readonly texels: Uint8Array;
}

/** For results that the PTX manual only bounds. Distances are in units in the last place. */
export interface Approximation {
  /** Of the result's elements: a key of `FLOAT_FORMATS`. */
  readonly type: string;
  /** Smaller results take this magnitude's unit, for functions whose error is absolute. */
  readonly unitAtLeastOf?: number;
}

const valuesByType = new Map<string, Values>([['pred', predicates]]);

export function widthOf(type: string): Width {
  return type === 'pred' ? 1 : (Math.max(typeBits(type) ?? 0, 16) as Width);
}

export function valuesOf(type: string): Values {
  const values = valuesByType.get(type) ?? makeValues(type);
  valuesByType.set(type, values);
  return values;
}

function makeValues(type: string): Values {
  if (type in FLOAT_FORMATS) return floats(FLOAT_FORMATS[type]);
  return type.endsWith('16x2') ? packed(valuesOf(type.slice(0, -2))) : integers(widthOf(type));
}

/** Such as `%a0, %a1, %a2`. */
export function registers(prefix: '%a' | '%d', count: number, first = 0): string {
  return Array.from({ length: count }, (_, index) => `${prefix}${first + index}`).join(', ');
}

export function repeat<Item>(item: Item, count: number): Item[] {
  return Array<Item>(count).fill(item);
}

/** A type, `T` for the instruction's own type, or the values themselves. */
export type Operand = string | Values;

export function operandValues(operands: readonly Operand[], type: string): Values[] {
  return operands.map((operand) =>
    typeof operand === 'string' ? valuesOf(operand === 'T' ? type : operand) : operand,
  );
}

/** A form for each spelling of `mnemonic d, a, b...`. */
export function plain(patterns: string, operands: readonly Operand[], result = 'T'): Form[] {
  return written(patterns, `%d0, ${registers('%a', operands.length)}`, operands, [result]).map(
    (form) => ({ ...form, name: form.name.split(' ')[0] }),
  );
}

/** As `plain`, with the operands written out. */
export function written(
  patterns: string,
  operandText: string,
  operands: readonly Operand[],
  results: readonly string[] = ['T'],
): Form[] {
  return spellings(patterns).map((mnemonic) => {
    const type = typeOf(mnemonic);
    return {
      name: `${mnemonic} ${operandText}`,
      inputs: operandValues(operands, type),
      outputs: results.map((result) => widthOf(result === 'T' ? type : result)),
      body: `${mnemonic} ${operandText};`,
    };
  });
}
