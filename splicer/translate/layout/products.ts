/** Finds the pairs of `mma` that become one WMMA, which has 16 columns where they have 8. */
import type { MmaForm } from '../../../ptx/instruction/mma.js';
import { remembered } from '../../../support/lazy.js';
import { registerCounts } from '../forms/matrix.js';
import type { Value } from '../ir/graph.js';
import { dependenciesFirst, type Users } from '../ir/walk.js';

export interface Product {
  readonly form: MmaForm;
  /** They share A. A lone one leaves half of its WMMA idle. */
  readonly mmas: readonly Value[];
  /** Whether the WMMA takes B for A and A for B, which gives the transpose of the result for free. */
  isTransposed: boolean;
}

/** How many later `mma` with the same A are tried as a partner. */
const MOST_CANDIDATES = 16;

function formOf({ operation }: Value): MmaForm {
  if (!operation.mma) throw new Error('this value is no product');
  return operation.mma;
}

export function operandsOf(mma: Value): Record<'a' | 'b' | 'c', Value[]> {
  const { a, b } = registerCounts(formOf(mma));
  return { a: mma.args.slice(0, a), b: mma.args.slice(a, a + b), c: mma.args.slice(a + b) };
}

/** The `mma` that this register is a result of. */
export function sourceOf(register: Value): Value | undefined {
  return register.is('element') && register.args[0].is('mma') ? register.args[0] : undefined;
}

/** Ids follow the PTX, so all that came before `first` is out of the way already. */
function canJoin(first: Value, second: Value, productOf: ReadonlyMap<Value, Product>): boolean {
  const isLater = ({ id, block }: Value): boolean => block === first.block && id >= first.id;
  const needsOf = (value: Value): Value[] => {
    if (value.kind === 'phi' || productOf.has(value)) return [];
    return [...value.args, ...(value.follows ? [value.follows] : [])].filter(isLater);
  };
  const isInTheWay = (value: Value): boolean =>
    value.kind === 'effect' || (value.is('mma') && value !== second && !productOf.has(value));
  return !dependenciesFirst([second], needsOf).some(isInTheWay);
}

/** By `mma`. The products of a block come in an order in which each needs only earlier ones. */
export function fuseProducts(values: readonly Value[]): Map<Value, Product> {
  const mmas = values.filter((value) => value.is('mma'));
  mmas.sort((first, second) => first.block.id - second.block.id || first.id - second.id);
  const sharingA = new Map<string, Set<Value>>();
  const peersOf = (mma: Value): Set<Value> => {
    const key = [mma.block.id, mma.operation.text, ...operandsOf(mma).a.map(({ id }) => id)].join();
    return remembered(sharingA, key, () => new Set<Value>());
  };
  for (const mma of mmas) peersOf(mma).add(mma);

  const productOf = new Map<Value, Product>();
  const continued = (mma: Value): Value | undefined => sourceOf(operandsOf(mma).c[0]);
  for (const first of mmas) {
    if (productOf.has(first)) continue;
    const peers = peersOf(first);
    peers.delete(first);
    // Two chains that were partners should stay so, or their sums would have to change lanes.
    const before = continued(first);
    const otherChain = before && productOf.get(before)?.mmas.find((mma) => mma !== before);
    const oldPartners = otherChain
      ? [...peers].filter((peer) => continued(peer) === otherChain)
      : [];
    const candidates = [...oldPartners, ...peers].slice(0, MOST_CANDIDATES);
    const second = candidates.find((candidate) => canJoin(first, candidate, productOf));
    if (second) peers.delete(second);

    const product = {
      form: formOf(first),
      mmas: second ? [first, second] : [first],
      isTransposed: false,
    };
    for (const mma of product.mmas) productOf.set(mma, product);
  }
  return productOf;
}

/** Whether all of `next`'s C, and no factor of it, is `product`'s result as it is. */
function continues(next: Product, product: Product): boolean {
  return next.mmas.every((mma, half) => {
    const { a, b, c } = operandsOf(mma);
    const isFactor = [...a, ...b].some((register) =>
      product.mmas.includes(sourceOf(register) ?? mma),
    );
    const isInPlace = (register: Value, index: number): boolean =>
      sourceOf(register) === product.mmas[half] && register.operation.immediate === index;
    return !isFactor && c.every(isInPlace);
  });
}

/** Marks the products whose results are wanted only through `movmatrix`, and the chains up to them. */
export function transposeProducts(productOf: ReadonlyMap<Value, Product>, users: Users): void {
  for (const product of [...new Set(productOf.values())].reverse()) {
    const { types } = product.form;
    if (product.mmas.length < 2 || types.d !== 'f16' || types.a !== types.b) continue;
    const wantsTranspose = (user: Value): boolean => {
      const next = productOf.get(user);
      return next ? next.isTransposed && continues(next, product) : user.is('transpose');
    };
    const registers = product.mmas.flatMap((mma) => users.get(mma) ?? []);
    const uses = registers
      .flatMap((register) => users.get(register) ?? [])
      .filter((user) => !user.is('tap-result'));
    product.isTransposed = uses.length > 0 && uses.every(wantsTranspose);
  }
}
