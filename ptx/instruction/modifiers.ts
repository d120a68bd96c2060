/** What the modifiers of a mnemonic say. No other code looks at the spelling of these. */
import { isType } from '../syntax/types.js';

const ROUNDINGS = {
  rn: 'nearest-even',
  rna: 'nearest-away',
  rz: 'zero',
  rm: 'down',
  rp: 'up',
} as const;
const INTEGRAL_ROUNDINGS = { rni: 'nearest-even', rzi: 'zero', rmi: 'down', rpi: 'up' } as const;
type RoundingMode = (typeof ROUNDINGS)[keyof typeof ROUNDINGS];

const SPACES = ['global', 'shared', 'local', 'const', 'param'] as const;
const ORDERINGS = ['weak', 'volatile', 'relaxed', 'acquire', 'release', 'acq_rel', 'sc'] as const;

/** `generic` is an address with no space, which may point into global, shared or local memory. */
export type MemorySpace = (typeof SPACES)[number] | 'generic' | 'image';

export type MatrixLayout = 'row' | 'col';

export interface MatrixShape {
  readonly m: number;
  readonly n: number;
  readonly k: number;
}

export interface Modifiers {
  readonly types: readonly string[];
  /** The N of `.vN`, or 1. */
  readonly vectorSize: number;
  /** How a result is rounded to its type: `.rn`, `.rna`, `.rz`, `.rm` or `.rp`. */
  readonly rounding: RoundingMode | undefined;
  /** How a value is rounded to a whole number: `.rni`, `.rzi`, `.rmi` or `.rpi`. */
  readonly integralRounding: RoundingMode | undefined;
  /** `.ftz`: subnormal sources and results count as zeros. */
  readonly flushes: boolean;
  /** `sat` clamps a float to [0, 1] and an integer to its type, `satfinite` to the finite range. */
  readonly saturation: 'sat' | 'satfinite' | undefined;
  /** Negative results become zero. */
  readonly relu: boolean;
  readonly approximation: 'approx' | 'full' | undefined;
  /** The state spaces that it names. A copy names that of its destination first. */
  readonly spaces: readonly MemorySpace[];
  /** Whose parameters `.param::entry` or `.param::func` means. */
  readonly parameterOwner: 'entry' | 'func' | undefined;
  readonly ordering: (typeof ORDERINGS)[number] | undefined;
  /** `.cc`. */
  readonly writesCarry: boolean;
  readonly shape: MatrixShape | undefined;
  /** In a product, that of A and then that of B. */
  readonly layouts: readonly MatrixLayout[];
  /** The rest, which pick a variant of one opcode, such as `hi`, `bfly` or `lt`, or are hints. */
  readonly options: readonly string[];
}

/** Reads a shape such as `m16n8k32`. */
export function parseShape(text: string): MatrixShape | undefined {
  const match = /^m(\d{1,3})n(\d{1,3})k(\d{1,3})$/.exec(text);
  return match ? { m: Number(match[1]), n: Number(match[2]), k: Number(match[3]) } : undefined;
}

export function shapeName({ m, n, k }: MatrixShape): string {
  return `m${m}n${n}k${k}`;
}

export function readModifiers(modifiers: readonly string[]): Modifiers {
  const taken = new Set<string>();
  const take = <Value>(read: (modifier: string) => Value | undefined): Value[] =>
    modifiers.flatMap((modifier) => {
      const value = read(modifier);
      if (value === undefined) return [];
      taken.add(modifier);
      return [value];
    });
  const among = <Name extends string>(...names: readonly Name[]): Name[] =>
    take((modifier) => names.find((name) => name === modifier));
  const lookUp = <Value>(table: Readonly<Record<string, Value>>): Value | undefined =>
    take((modifier) => (Object.hasOwn(table, modifier) ? table[modifier] : undefined)).at(0);

  return {
    types: take((modifier) => (isType(modifier) ? modifier : undefined)),
    vectorSize: lookUp({ v2: 2, v4: 4, v8: 8 }) ?? 1,
    rounding: lookUp(ROUNDINGS),
    integralRounding: lookUp(INTEGRAL_ROUNDINGS),
    flushes: among('ftz').length > 0,
    saturation: among('sat', 'satfinite').at(0),
    relu: among('relu').length > 0,
    approximation: among('approx', 'full').at(0),
    spaces: take((modifier) => SPACES.find((space) => space === modifier.split('::')[0])),
    parameterOwner: lookUp({ 'param::entry': 'entry', 'param::func': 'func' } as const),
    ordering: among(...ORDERINGS).at(0),
    writesCarry: among('cc').length > 0,
    shape: take(parseShape).at(0),
    layouts: among('row', 'col'),
    options: modifiers.filter((modifier) => !taken.has(modifier)),
  };
}
