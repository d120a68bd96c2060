import type { Rounding } from '../rounding.js';

export type MmaInput = 'f16' | 'bf16' | 'tf32' | 'e4m3' | 'e5m2' | 's8' | 'u8' | 'f64';
export type MmaAccumulator = 'f16' | 'f32' | 's32' | 'f64';

/** One product of fragments that a profile may define. An `mma` is one, and a `wmma.mma` several. */
export interface ProductForm {
  /** Such as `m16n8k32`. */
  readonly shape: string;
  readonly a: MmaInput;
  readonly b: MmaInput;
  readonly c: MmaAccumulator;
  readonly d: MmaAccumulator;
  readonly satfinite?: boolean;
  /** Only f64 has a choice. Nearest even by default. */
  readonly rounding?: Rounding;
  /** D is narrowed from f32 by a conversion that flushes, as ZLUDA's does in the kernel's mode. */
  readonly flushesResult?: boolean;
  /** `row` by default. Only m8n8k4 of f16 has a choice. */
  readonly aLayout?: 'row' | 'col';
  /** `col` by default. */
  readonly bLayout?: 'row' | 'col';
}

/** Heap byte offsets of a fragment's 32-bit registers, in order. An f64 is two: low, then high. */
export type Fragment = ArrayLike<number>;

/** One warp's `mma`. `d` may share registers with the others. */
export type MmaFunction = (d: Fragment, a: Fragment, b: Fragment, c: Fragment) => void;

export function describeProductForm(form: ProductForm): string {
  const { shape, aLayout = 'row', bLayout = 'col', a, b, c, d } = form;
  return `mma.${shape}.${aLayout}.${bLayout}${form.satfinite ? '.satfinite' : ''}.${d}.${a}.${b}.${c}`;
}

interface FormFamily {
  /** A and B each take any of these. */
  readonly inputs: readonly MmaInput[];
  readonly accumulators: readonly MmaAccumulator[];
  readonly shapes: readonly string[];
}

const FAMILIES: readonly FormFamily[] = [
  { inputs: ['f16'], accumulators: ['f16', 'f32'], shapes: ['m16n8k8', 'm16n8k16'] },
  { inputs: ['bf16'], accumulators: ['f32'], shapes: ['m16n8k8', 'm16n8k16'] },
  { inputs: ['tf32'], accumulators: ['f32'], shapes: ['m16n8k4', 'm16n8k8'] },
  { inputs: ['e4m3', 'e5m2'], accumulators: ['f16', 'f32'], shapes: ['m16n8k16', 'm16n8k32'] },
  { inputs: ['s8', 'u8'], accumulators: ['s32'], shapes: ['m8n8k16', 'm16n8k16', 'm16n8k32'] },
  { inputs: ['f64'], accumulators: ['f64'], shapes: ['m8n8k4', 'm16n8k4', 'm16n8k8', 'm16n8k16'] },
];

function formsOf({ inputs, accumulators, shapes }: FormFamily): ProductForm[] {
  const pairs = inputs.flatMap((a) => inputs.map((b) => ({ a, b })));
  const forms = shapes.flatMap((shape) =>
    accumulators.flatMap((c) => pairs.map((pair) => ({ shape, ...pair, c, d: c }))),
  );
  const saturating = forms.filter(({ d }) => d === 's32');
  return [...forms, ...saturating.map((form) => ({ ...form, satfinite: true }))];
}

function voltaForms(c: MmaAccumulator, d: MmaAccumulator): ProductForm[] {
  const layouts = ['row', 'col'] as const;
  return layouts.flatMap((aLayout) =>
    layouts.map((bLayout) => ({ shape: 'm8n8k4', a: 'f16', b: 'f16', c, d, aLayout, bLayout })),
  );
}

/** Every form that some profile defines. */
export const PRODUCT_FORMS: readonly ProductForm[] = [
  ...FAMILIES.flatMap(formsOf),
  ...voltaForms('f16', 'f16'),
  ...voltaForms('f16', 'f32'),
  ...voltaForms('f32', 'f32'),
];
