import { cannotRun, type SourceLocation, type SpliceError } from '../../support/errors.js';
import type { GfxFamily } from '../../support/target.js';
import type { Address, AluCounter, GfxEffects, RegisterUse, Wait, WaitCounter } from './effects.js';
import type { FloatMode } from './float-mode.js';
import type { Sharing } from './memory/hand-offs.js';
import type { WaveSize } from './object/listing.js';
import { isPerLane, type Opcode } from './opcode.js';
import { parseOperand, registersOf, sgpr, type Operand, type RegisterOperand } from './operands.js';
import { ROW_LANES, Sgpr } from './registers.js';

/** All that decoding depends on, apart from the text. */
export interface Site {
  readonly family: GfxFamily;
  readonly waveSize: WaveSize;
  readonly mode: FloatMode;
  readonly address: number;
  /** The encoding, for the bits that the text hides. */
  readonly words: Uint32Array;
  readonly location: SourceLocation;
  readonly sharing: Sharing;
  /** The texts of the instructions just before it in the listing, and just after it. */
  preceding(count: number): readonly string[];
  following(count: number): readonly string[];
}

/** Runs of anything but spaces and commas, except inside brackets. */
const TOKEN = /(?:[^\s,([]+|\([^)]*\)+|\[(?:[^[\]]|\[[^\]]*\])*\])+,?/g;
const KEYED = /^\w+:/;
const ENCODING_SUFFIX = /(?:_e32|_e64)?(?:_dpp)?$/;

/** Without the suffix that names the encoding, and for half of a dual instruction without `dual_`. */
export function mnemonicOf(spelling: string): string {
  return spelling.replace(ENCODING_SUFFIX, '').replace('v_dual_', 'v_');
}

/**
 * One instruction while it is compiled. Its compiler says which operands are destinations, and
 * notes the implicit ones. Every other register in the text counts as read. A modifier that the
 * compiler does not take stops the run.
 */
export class Instruction {
  readonly mnemonic: string;
  /** DPP and dual issue put one of the emulator's own registers in the place of a source. */
  readonly operands: Operand[] = [];
  /** Its action may jump, wait for other waves or change the mode, so it must end a stretch. */
  runsLast = false;
  /** For an instruction on a vector unit that runs whichever lanes are active. */
  ignoresExec = false;
  /** The compiler sets these, which `GfxEffects` explains. */
  isTranscendental = false;
  isIndexed = false;
  counters: readonly WaitCounter[] = [];
  waits: readonly Wait[] = [];
  aluWaits: readonly AluCounter[] = [];
  address: Address | undefined;
  private readonly named: readonly Operand[];
  /** By position. */
  private readonly destinations: (RegisterUse | undefined)[] = [];
  private readonly implicitReads: RegisterUse[] = [];
  private readonly implicitWrites: RegisterUse[] = [];
  /** Those not yet taken, as `name` or `name:value`. */
  private readonly modifiers: string[] = [];

  constructor(
    text: string,
    readonly site: Site,
  ) {
    const tokens = text.match(TOKEN) ?? [text];
    this.mnemonic = mnemonicOf(tokens[0]);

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
    this.named = this.operands.slice();
  }

  get usesDpp(): boolean {
    return this.has('row_mask') || this.has('dpp8');
  }

  get nextAddress(): number {
    return this.site.address + 4 * this.site.words.length;
  }

  /** From one vector register to the next. */
  get registerBytes(): number {
    return 4 * this.site.waveSize;
  }

  /** Whether the modifier is there and not yet taken. */
  has(name: string): boolean {
    return this.indexOf(name) >= 0;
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

  /** `part` says how much of the operand is written, if that is not all. */
  vectorDestination(part?: WrittenPart, position = 0): RegisterUse {
    return (this.destinations[position] = useOf(this.vgpr(position), position, part));
  }

  /** The index to write for a scalar destination. */
  scalarDestination(position: number): number {
    const use = (this.destinations[position] = useOf(this.sgpr(position), position));
    return isNull(use) ? Sgpr.sink : use.index;
  }

  /** For a source that the text leaves out, or names only as a destination. */
  alsoReads(register: RegisterOperand): RegisterOperand {
    addUse(this.implicitReads, register);
    return register;
  }

  alsoWrites(register: RegisterOperand): void {
    addUse(this.implicitWrites, register);
  }

  /** VCC or EXEC, in as many words as the wave needs. */
  laneMask(first: number): RegisterOperand {
    return sgpr(first, this.site.waveSize / ROW_LANES);
  }

  /** Call it once the opcode's compiler has run. */
  effects(opcode: Opcode): GfxEffects {
    const reads: RegisterUse[] = [];
    const writes: RegisterUse[] = [];
    this.named.forEach((operand, position) => {
      const destination = this.destinations[position];
      if (!destination) {
        for (const register of registersOf(operand)) addUse(reads, register, position);
      } else if (!isNull(destination)) writes.push(destination);
    });
    reads.push(...this.implicitReads);
    writes.push(...this.implicitWrites);
    if (isPerLane(opcode.class) && !this.ignoresExec) addUse(reads, this.laneMask(Sgpr.exec));
    const { mnemonic, isTranscendental, isIndexed, counters, waits, aluWaits, address } = this;
    const { access } = opcode;
    return {
      mnemonic,
      class: opcode.class,
      isTranscendental,
      reads,
      writes,
      isIndexed,
      counters,
      waits,
      aluWaits,
      access,
      address,
    };
  }

  unsupported(part?: string): SpliceError {
    const subject = part ? `${part} of ${this.mnemonic}` : this.mnemonic;
    return cannotRun('unsupported-instruction', `${subject} is not modelled`, {
      location: this.site.location,
    });
  }

  private indexOf(name: string): number {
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

type WrittenPart = Partial<Pick<RegisterUse, 'count' | 'half'>>;

function useOf(register: RegisterOperand, position?: number, part?: WrittenPart): RegisterUse {
  const { type, index, count } = register;
  return { type, index, count: part?.count ?? count, position, half: part?.half };
}

function isNull({ type, index }: RegisterUse): boolean {
  return type === 'sgpr' && index === Sgpr.zeros;
}

function addUse(uses: RegisterUse[], register: RegisterOperand, position?: number): void {
  if (!isNull(register)) uses.push(useOf(register, position, register));
}
