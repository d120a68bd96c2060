import type { Register } from '../../ptx/syntax/ast.js';
import { widthOf } from './words.js';

/** Collects the statements of a new PTX scope, and declares the registers that they use. */
export class PtxBlock {
  private readonly statements: string[] = [];
  private readonly counts = new Map<string, number>();

  /** @param prefix Starts the registers' names. A scope inside another needs its own. */
  constructor(private readonly prefix = 'splice') {}

  add(statement: string): void {
    this.statements.push(statement);
  }

  temporary(type: string): string {
    const index = this.counts.get(type) ?? 0;
    this.counts.set(type, index + 1);
    return `%${this.prefix}_${type}_${index}`;
  }

  /** Adds `mnemonic result, operands` and returns the result's name. */
  value(type: string, mnemonic: string, operands: string): string {
    const result = this.temporary(type);
    this.add(`${mnemonic} ${result}, ${operands};`);
    return result;
  }

  copy(register: Register, to: string, from: string): void {
    const width = widthOf(register) ?? 8;
    // There is no `mov` of 8 bits.
    if (width === 8) this.add(`cvt.u8.u8 ${to}, ${from};`);
    else this.add(`mov.${width === 1 ? 'pred' : `b${width}`} ${to}, ${from};`);
  }

  /** Names of 32-bit registers that hold the value, low word first. */
  toWords(name: string, width: number | undefined): string[] {
    if (width === 1) return [this.value('b32', 'selp.b32', `1, 0, ${name}`)];
    if (width === 16) return [this.value('b32', 'cvt.u32.u16', this.value('b16', 'mov.b16', name))];
    if (width === 32) return [name];
    const halves = [this.temporary('b32'), this.temporary('b32')];
    this.add(`mov.b64 {${halves.join(', ')}}, ${name};`);
    return halves;
  }

  fromWords(register: Register, [low, high]: readonly string[]): string {
    const { type } = register;
    const width = widthOf(register);
    if (width === 1) return this.value(type, 'setp.ne.b32', `${low}, 0`);
    if (width === 16) return this.value(type, 'mov.b16', this.value('b16', 'cvt.u16.u32', low));
    if (width === 64) return this.value(type, 'mov.b64', `{${low}, ${high}}`);
    return type === 'b32' ? low : this.value(type, 'mov.b32', low);
  }

  lines(): string[] {
    const declarations = [...this.counts].map(
      ([type, count]) => `.reg .${type} %${this.prefix}_${type}_<${count}>;`,
    );
    return [...declarations, ...this.statements];
  }
}
