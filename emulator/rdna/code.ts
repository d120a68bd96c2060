import { badInput, SpliceError, type SourceLocation } from '../../support/errors.js';
import { remembered } from '../../support/lazy.js';
import type { CodeObject } from './code-object.js';
import type { InstructionHook } from './costs/observer.js';
import { borrow, decode, type Borrowed, type Decoded } from './decode.js';
import type { GfxEffects } from './effects.js';
import { FloatMode } from './float-mode.js';
import { HazardState } from './hazards/state.js';
import type { Site } from './instruction.js';
import { hasCompareAndSwap } from './memory/compare-and-swap.js';
import { UNSHARED, type Sharing } from './memory/hand-offs.js';
import { findPolls } from './memory/polling-loops.js';
import { findBranches } from './object/branches.js';
import { encodingAt, indexAt, type Listing, type WaveSize } from './object/listing.js';
import { GfxStretch } from './stretch.js';

/** The instructions of an object under one value of MODE, each decoded when it is first reached. */
export class ModeCode {
  readonly waveSize: WaveSize;
  private readonly decoded: (Decoded | undefined)[];
  /** Two for each instruction: the one for any EXEC, and the one for all lanes. */
  private readonly stretches: (GfxStretch | undefined)[];

  constructor(
    private readonly code: Code,
    readonly mode: FloatMode,
  ) {
    const { length } = code.listing.texts;
    this.waveSize = code.waveSize;
    this.decoded = new Array<Decoded | undefined>(length).fill(undefined);
    this.stretches = new Array<GfxStretch | undefined>(2 * length).fill(undefined);
  }

  /** Undefined past the end of the code. */
  decodedAt(index: number): Decoded | undefined {
    if (index >= this.decoded.length) return undefined;
    return (this.decoded[index] ??= this.code.decode(index, this.mode));
  }

  /**
   * As `decodedAt`, but faster, since instructions of one form share a decoding. It serves only to
   * write calls. Undefined also if the instruction is not modelled.
   */
  borrowedAt(index: number): Borrowed | undefined {
    if (index >= this.decoded.length) return undefined;
    const { firsts, registers } = this.code.listing.forms;
    const from = registers[firsts[index]];
    const to = registers[index];
    try {
      const decoded = this.decodedAt(firsts[index]);
      return decoded && borrow(decoded, index, from === to ? undefined : { from, to });
    } catch (error) {
      // The run must stop only if it reaches the instruction. `decodedAt` then throws with its place.
      if (error instanceof SpliceError) return undefined;
      throw error;
    }
  }

  stretchAt(index: number, allActive: boolean): GfxStretch | undefined {
    const slot = 2 * index + Number(allActive);
    const known = this.stretches[slot];
    if (known) return known;
    if (index >= this.decoded.length) return undefined;
    // If the instruction is not modelled, `decodedAt` throws with its place.
    const first = this.borrowedAt(index) ?? borrow(this.decodedAt(index) as Decoded, index);
    return (this.stretches[slot] = new GfxStretch(this, index, first, allActive));
  }
}

const known = new WeakMap<Listing, Code>();

/** An object's instructions for one wave size, shared by all its kernels and launches. */
export class Code {
  private readonly modes = new Map<number, ModeCode>();
  private readonly locations = new Map<number, SourceLocation>();
  private readonly entryStates = new Map<boolean, HazardState>();
  private readonly branchTargets: ReadonlySet<number>;
  private readonly polls: ReadonlySet<number>;
  private hook: InstructionHook | undefined;

  private constructor(
    readonly object: CodeObject,
    readonly waveSize: WaveSize,
    readonly listing: Listing,
  ) {
    const branches = findBranches(listing);
    this.branchTargets = new Set(branches.map(({ to }) => to));
    this.polls = findPolls(listing.texts, branches, (index) => this.effectsAt(index));
  }

  static of(object: CodeObject, waveSize: WaveSize): Code {
    const listing = object.listings[waveSize];
    if (!listing) {
      const location = { file: object.file };
      throw badInput('bad-code-object', `the code is not wave${waveSize}`, { location });
    }
    return remembered(known, listing, () => new Code(object, waveSize, listing));
  }

  under(modeBits: number): ModeCode {
    const make = (): ModeCode => new ModeCode(this, new FloatMode(modeBits, this.object.family));
    return remembered(this.modes, modeBits, make);
  }

  /** A new hook has the instructions decoded anew. A wave sees it from its next `reset` on. */
  setHook(hook: InstructionHook): void {
    if (this.hook !== hook) this.modes.clear();
    this.hook = hook;
  }

  indexAt(address: number): number | undefined {
    return indexAt(this.listing, address);
  }

  entryAt(address: number, name: string): number {
    const index = this.indexAt(address);
    if (index !== undefined) return index;
    const location = { file: this.object.file };
    throw badInput('bad-code-object', `'${name}' does not start at an instruction`, { location });
  }

  has(index: number): boolean {
    return index < this.listing.texts.length;
  }

  isBranchTarget(index: number): boolean {
    return this.branchTargets.has(index);
  }

  hazardsAtEntry(isCalled: boolean): HazardState {
    return remembered(this.entryStates, isCalled, () => HazardState.atEntry(this, isCalled));
  }

  decode(index: number, mode: FloatMode): Decoded {
    const site = this.siteAt(index, mode, this.sharingAt(index));
    return decode(this.listing.texts[index], site, (effects) => this.hook?.(effects, index, site));
  }

  /** The source line if the object has line tables, else the place as a linker would name it. */
  location(index: number): SourceLocation {
    return remembered(this.locations, index, () => {
      const { addresses, texts, sourceLines } = this.listing;
      const source = sourceLines[index] ?? { file: this.place(addresses[index]) };
      return { ...source, text: texts[index] };
    });
  }

  private siteAt(index: number, mode: FloatMode, sharing: Sharing): Site {
    const { addresses, texts } = this.listing;
    return {
      family: this.object.family,
      waveSize: this.waveSize,
      mode,
      address: addresses[index],
      words: encodingAt(this.listing, index),
      location: this.location(index),
      sharing,
      preceding: (count) => texts.slice(Math.max(index - count, 0), index),
      following: (count) => texts.slice(index + 1, index + 1 + count),
    };
  }

  private sharingAt(index: number): Sharing {
    const mark = this.listing.marks.get(index);
    return {
      isAtomic: mark !== undefined,
      orders: mark === 'ordering',
      polls: this.polls.has(index),
      mayBePolled: this.polls.size > 0,
      mayBeSwapped: hasCompareAndSwap(this.listing),
    };
  }

  /** They do not depend on the mode. Undefined if the instruction is not modelled. */
  private effectsAt(index: number): GfxEffects | undefined {
    const site = this.siteAt(index, new FloatMode(0, this.object.family), UNSHARED);
    try {
      return decode(this.listing.texts[index], site).effects;
    } catch (error) {
      if (error instanceof SpliceError) return undefined;
      throw error;
    }
  }

  private place(address: number): string {
    const { file, symbols } = this.object;
    const owner = symbols.find(
      (symbol) =>
        symbol.kind === 'function' &&
        address >= symbol.address &&
        address < symbol.address + symbol.size,
    );
    const offset = `0x${(address - (owner?.address ?? 0)).toString(16)}`;
    return `${file}(${owner ? `${owner.name}+${offset}` : offset})`;
  }
}
