/** Turns each product into a WMMA on paired operands, and notes which of its words hold which result. */
import type { Builder } from '../ir/builder.js';
import type { Value } from '../ir/graph.js';
import { exchange, tap, TRANSPOSE } from '../ir/operations.js';
import { namedType, U32, U64, vectorOf, VOID } from '../ir/types.js';
import type { Users } from '../ir/walk.js';
import { eachWord, type Row, type Words } from './lanes.js';
import { Operands } from './operands.js';
import type { Pairing } from './pairing.js';
import { operandsOf, sourceOf, type Product } from './products.js';

const WIDE_SUMS = namedType('u32x8', 256, U32);

/** A register of f16 sums holds both of a PTX lane's columns. Other sums take one for each. */
function registersPerRow({ form }: Product): number {
  return form.types.d === 'f16' ? 1 : 2;
}

export class WmmaBuilder {
  private readonly operands: Operands;
  private readonly tiles = new Map<Value, { product: Product; tile: Value }>();
  private readonly labels = new Map<string, number>();

  constructor(
    private readonly build: Builder,
    private readonly pairing: Pairing,
    private readonly users: Users,
  ) {
    this.operands = new Operands(build);
  }

  add(product: Product): void {
    const { build } = this;
    const { form, mmas, isTransposed } = product;
    const [first] = mmas;
    build.within(first.block, first.line, () => {
      const a = this.operand(product, 'a', this.rowPairs(product));
      const b = this.operand(product, 'b', this.columnPairs(product));
      const c = isTransposed ? this.transposedSums(product) : this.sums(product);
      const name = `mma_${form.types.d}${form.saturation && form.types.d === 's32' ? '_satfinite' : ''}`;
      const args = isTransposed ? [b, a, c] : [a, b, c];
      const takes = args.map(({ type }) => type);
      const tile = build.make(
        exchange(`${name}($0, $1, $2)`, takes, c.type, { name: 'wmma' }),
        args,
      );
      Object.assign(tile, { phase: first.phase, label: this.label(product, 'd') });
      for (const mma of mmas) this.tiles.set(mma, { product, tile });
      if (isTransposed) this.holdTransposed(product, tile);
      else this.hold(product, tile);
    });
  }

  /** A tap of a result takes the words of its WMMA as they are. */
  moveTap(tapped: Value): void {
    const [writer, register] = tapped.args;
    const mma = sourceOf(register);
    const { place } = tapped.operation;
    const built = mma && this.tiles.get(mma);
    if (!built || !place) return;
    const { product, tile } = built;
    const name = `tap_${product.isTransposed ? 'transposed_' : ''}mma<${place.columns}, ${product.mmas.indexOf(mma)}>`;
    tapped.operation = tap(
      `${name}($0, ${place.row}, ${place.column}, $1)`,
      [U64, tile.type],
      VOID,
    );
    tapped.args = [writer, tile];
  }

  private label({ mmas: [{ phase }] }: Product, role: string): string {
    const stem = `${phase ? `phase${phase.number}` : 'product'}_${role}`;
    const count = this.labels.get(stem) ?? 0;
    this.labels.set(stem, count + 1);
    return `${stem}${count}`;
  }

  private operand(product: Product, role: 'a' | 'b', pairs: readonly Words[]): Value {
    const operand = this.operands.of(product.form.types[role], pairs.flat());
    operand.label ??= this.label(product, role);
    return operand;
  }

  /** Registers of A come as upper, lower, upper, lower. With 8 rows, the lower lanes repeat the upper. */
  private rowPairs({ form, mmas }: Product): Words[] {
    const { a } = operandsOf(mmas[0]);
    if (form.m === 8) return a.map((register) => this.pairing.pair(register, register));
    const uppers = a.filter((_, index) => index % 2 === 0);
    return uppers.map((upper, index) => this.pairing.pair(upper, a[2 * index + 1]));
  }

  /** The columns of the first `mma` take the upper rows, and those of the second the lower ones. */
  private columnPairs({ mmas }: Product): Words[] {
    const [left, right = left] = mmas.map((mma) => operandsOf(mma).b);
    return left.map((register, index) => this.pairing.pair(register, right[index]));
  }

  private sums(product: Product): Value {
    const perRow = registersPerRow(product);
    const words = product.mmas.flatMap((mma) => {
      const { c } = operandsOf(mma);
      const columns = c
        .slice(0, perRow)
        .map((upper, index) => this.pairing.pair(upper, c.at(perRow + index) ?? upper));
      return [0, 1].flatMap((word) => columns.map((column) => column[word]));
    });
    while (words.length < 4 * perRow) words.push(this.build.constant(32, 0));
    return this.tileOf(words);
  }

  private transposedSums({ mmas }: Product): Value {
    const { build } = this;
    const [left, right] = mmas.map((mma) => operandsOf(mma).c);
    const before = this.tiles.get(sourceOf(left[0]) ?? left[0]);
    if (before?.product.isTransposed) return before.tile;
    const isSymmetric = ({ bits }: Value): boolean =>
      bits !== undefined && bits >> 16n === (bits & 0xffffn);
    const transposed = (register: Value): Value =>
      isSymmetric(register) ? register : build.apply(TRANSPOSE, register);
    return this.tileOf(
      left.flatMap((register, row) =>
        this.pairing.pair(transposed(register), transposed(right[row])),
      ),
    );
  }

  private tileOf(words: readonly Value[]): Value {
    const type = words.length === 4 ? vectorOf(U32, 4) : WIDE_SUMS;
    const [whole] = words[0].args;
    const isInPlace = (word: Value, index: number): boolean =>
      word.is('element') && word.args[0] === whole && word.operation.immediate === index;
    return words.every(isInPlace) && whole.type === type ? whole : this.build.vector(words, type);
  }

  private registersOf(mma: Value): { register: Value; index: number }[] {
    return (this.users.get(mma) ?? []).map((register) => ({
      register,
      index: register.operation.immediate ?? 0,
    }));
  }

  private hold(product: Product, tile: Value): void {
    const perRow = registersPerRow(product);
    product.mmas.forEach((mma, half) => {
      const columns = Array.from({ length: perRow }, (_, column) =>
        eachWord((word) => this.build.element(tile, (2 * half + word) * perRow + column)),
      );
      for (const { register, index } of this.registersOf(mma)) {
        const row = Math.floor(index / perRow) as Row;
        this.pairing.held.set(register, { words: columns[index % perRow], row });
      }
    });
  }

  /** The rows of the WMMA's result are the columns of its two `mma`. */
  private holdTransposed({ mmas }: Product, tile: Value): void {
    const quarters = [0, 1].map((index) =>
      eachWord((word) => this.build.element(tile, 2 * index + word)),
    );
    mmas.forEach((mma, half) => {
      for (const { register, index } of this.registersOf(mma)) {
        const moved = (this.users.get(register) ?? []).filter((user) => user.is('transpose'));
        for (const value of moved)
          this.pairing.held.set(value, { words: quarters[index], row: half as Row });
      }
    });
  }
}
