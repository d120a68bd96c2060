import { cannotRun, type SourceLocation, type SpliceError } from '../../support/errors.js';
import type { GfxFamily } from '../../support/target.js';
import type { FloatMode } from './float-mode.js';
import type { WaveSize } from './object/listing.js';
import { parseOperand, type Operand, type RegisterOperand } from './operands.js';
import { Sgpr } from './registers.js';
import type { ControlStep, Step } from './step.js';

export type Compiler = (instruction: Instruction) => Step | ControlStep;
export type OpcodeTable = Readonly<Record<string, Compiler>>;

/** All that decoding depends on, apart from the text. */
export interface Site {
  readonly family: GfxFamily;
  readonly waveSize: WaveSize;
  readonly mode: FloatMode;
  readonly address: number;
  /** The encoding, for the bits that the text hides. */
  readonly words: readonly number[];
  readonly location: SourceLocation;
  /** The texts of the next instructions in the listing. */
  following(count: number): readonly string[];
}

/** A jump to a fixed place, by whether a lane mask or SCC has any bit set. */
export interface Branch {
  readonly register: number;
  readonly jumpsIfAny: boolean;
}

/** Runs of anything but spaces and commas, except inside brackets. */
const TOKEN = /(?:[^\s,([]+|\([^)]*\)+|\[(?:[^[\]]|\[[^\]]*\])*\])+,?/g;
const KEYED = /^\w+:/;
const ENCODING_SUFFIX = /(?:_e32|_e64)?(?:_dpp)?$/;

/** One instruction while it is compiled. A modifier that its compiler does not take stops the run. */
export class Instruction {
  /** Without the suffix that names the encoding. */
  readonly mnemonic: string;
  readonly operands: Operand[] = [];
  /** Unlike its other operands, a load's destination may still await an earlier load. */
  loadsIntoFirstOperand = false;
  /** Its step may jump, wait for other waves or change the mode, so it must end a stretch. */
  runsLast = false;
  /** Set if that is all that its step does. */
  branch: Branch | undefined;
  /** Each scalar register that it writes, SCC apart. */
  readonly writtenScalars: number[] = [];
  /** Those not yet taken, as `name` or `name:value`. */
  private readonly modifiers: string[] = [];

  constructor(
    text: string,
    readonly site: Site,
  ) {
    const tokens = text.match(TOKEN) ?? [text];
    this.mnemonic = tokens[0].replace(ENCODING_SUFFIX, '');

    let inOperands = true;
    for (let index = 1; index < tokens.length; index++) {
      const token = tokens[index];
      const continues = token.endsWith(',');
      if (inOperands && !KEYED.test(token)) {
        this.operands.push(parseOperand(continues ? token.slice(0, -1) : token));
      } else {
        this.modifiers.push(token);
      }
      inOperands &&= continues;
    }
  }

  get usesDpp(): boolean {
    return this.indexOf('row_mask') >= 0 || this.indexOf('dpp8') >= 0;
  }

  get nextAddress(): number {
    return this.site.address + 4 * this.site.words.length;
  }

  /** From one vector register to the next. */
  get registerBytes(): number {
    return 4 * this.site.waveSize;
  }

  /** Takes a modifier and returns what follows its colon. */
  take(name: string): string | undefined {
    const index = this.indexOf(name);
    return index < 0 ? undefined : this.modifiers.splice(index, 1)[0].slice(name.length + 1);
  }

  takeFlag(name: string): boolean {
    return this.take(name) !== undefined;
  }

  takeNumber(name: string, absent = 0): number {
    const value = this.take(name);
    if (value === undefined) return absent;
    return value.startsWith('-') ? -Number(value.slice(1)) : Number(value);
  }

  takeList(name: string): number[] | undefined {
    return this.take(name)?.slice(1, -1).split(',').map(Number);
  }

  /** For an instruction whose compiler reads them from the encoding. */
  takeAll(): void {
    this.modifiers.length = 0;
  }

  requireAllTaken(): void {
    if (this.modifiers.length > 0) throw this.unsupported(`the modifier '${this.modifiers[0]}'`);
  }

  vgpr(position: number): RegisterOperand {
    return this.plainRegister(position, 'vgpr');
  }

  sgpr(position: number): RegisterOperand {
    return this.plainRegister(position, 'sgpr');
  }

  /** The index to write for a scalar destination. */
  scalarDestination(position: number): number {
    const { index, count } = this.sgpr(position);
    if (index === Sgpr.zeros) return Sgpr.sink;
    for (let word = 0; word < count; word++) this.writtenScalars.push(index + word);
    return index;
  }

  unsupported(part?: string): SpliceError {
    const subject = part ? `${part} of ${this.mnemonic}` : this.mnemonic;
    return cannotRun('unsupported-instruction', `${subject} is not modelled`, {
      location: this.site.location,
    });
  }

  private indexOf(name: string): number {
    if (this.modifiers.length === 0) return -1;
    return this.modifiers.findIndex(
      (token) => token.startsWith(name) && (token[name.length] ?? ':') === ':',
    );
  }

  private plainRegister(position: number, type: RegisterOperand['type']): RegisterOperand {
    const operand = this.operands.at(position);
    if (operand?.type === type && !operand.negated && !operand.absolute) return operand;
    throw this.unsupported(`operand ${position + 1}`);
  }
}

export function runningLast(compile: Compiler): Compiler {
  return (instruction) => {
    instruction.runsLast = true;
    return compile(instruction);
  };
}

/** A table with one entry for each of another's, under a name and with a value derived from it. */
export function derive<From, To>(
  table: Readonly<Record<string, From>>,
  convert: (entry: From, name: string) => To,
  rename: (name: string) => string = (name) => name,
): Record<string, To> {
  return Object.fromEntries(
    Object.entries(table).map(([name, entry]) => [rename(name), convert(entry, name)]),
  );
}
