export const MMA_INPUTS = ['f16', 'bf16', 'tf32', 'e4m3', 'e5m2', 's8', 'u8', 'f64'] as const;
export type MmaInput = (typeof MMA_INPUTS)[number];

export const MMA_ACCUMULATORS = ['f16', 'f32', 's32', 'f64'] as const;
export type MmaAccumulator = (typeof MMA_ACCUMULATORS)[number];

/** What the modifiers of a PTX `mma.sync` say. */
export interface MmaForm {
  /** Such as `m16n8k32`. */
  readonly shape: string;
  readonly a: MmaInput;
  readonly b: MmaInput;
  readonly c: MmaAccumulator;
  readonly d: MmaAccumulator;
  readonly satfinite?: boolean;
  /** `row` by default. Only m8n8k4 of f16 has a choice. */
  readonly aLayout?: 'row' | 'col';
  /** `col` by default. */
  readonly bLayout?: 'row' | 'col';
}

/** Heap byte offsets of a fragment's 32-bit registers, in order. An f64 is two: low, then high. */
export type Fragment = ArrayLike<number>;

/** One warp's `mma`. `d` may share registers with the others. */
export type Mma = (d: Fragment, a: Fragment, b: Fragment, c: Fragment) => void;

export function describeMmaForm({ shape, a, b, c, d }: MmaForm): string {
  return `mma.${shape}.${d}.${a}.${b}.${c}`;
}
