import { badInput, SpliceError, type SourceLocation } from '../../support/errors.js';
import type { GfxFamily } from '../../support/target.js';
import type { CodeObject } from './code-object.js';
import type { Watcher } from './costs/observer.js';
import { borrow, decode, type Borrowed, type Decoded } from './decode.js';
import { FloatMode } from './float-mode.js';
import type { Site } from './instruction.js';
import { Links } from './links.js';
import { indexAt, wordsAt, type Listing, type WaveSize } from './object/listing.js';
import { Stretch } from './stretch.js';

/** The instructions of an object under one value of MODE, each decoded when it is first reached. */
export class ModeCode {
  readonly waveSize: WaveSize;
  readonly links: Links;
  private readonly decoded: (Decoded | undefined)[];
  /** Two for each instruction: the one for any EXEC, and the one for all lanes. */
  private readonly stretches: (Stretch | undefined)[];

  constructor(
    private readonly code: Code,
    readonly mode: FloatMode,
  ) {
    const { length } = code.listing.texts;
    this.waveSize = code.waveSize;
    this.links = new Links(code.waveSize);
    this.decoded = new Array<Decoded | undefined>(length).fill(undefined);
    this.stretches = new Array<Stretch | undefined>(2 * length).fill(undefined);
  }

  /** Undefined past the end of the code. */
  decodedAt(index: number): Decoded | undefined {
    if (index >= this.decoded.length) return undefined;
    return (this.decoded[index] ??= this.code.decode(index, this.mode));
  }

  /** As `decodedAt`, for writing calls. Undefined also if the instruction is not modelled. */
  borrowedAt(index: number): Borrowed | undefined {
    if (index >= this.decoded.length) return undefined;
    const { firsts, registers } = this.code.listing.forms;
    const from = registers[firsts[index]];
    const to = registers[index];
    try {
      const decoded = this.decodedAt(firsts[index]);
      return decoded && from !== to ? borrow(decoded, { from, to }) : decoded;
    } catch (error) {
      // That must stop the run only once it is reached, and name the right place.
      if (error instanceof SpliceError) return undefined;
      throw error;
    }
  }

  stretchAt(index: number, allActive: boolean): Stretch | undefined {
    const slot = 2 * index + Number(allActive);
    const known = this.stretches[slot];
    if (known) return known;
    const first = this.borrowedAt(index) ?? this.decodedAt(index);
    return first && (this.stretches[slot] = new Stretch(this, index, first, allActive));
  }
}

/** Most instructions never need their location, so it is made on demand. */
class ListedSite implements Site {
  readonly family: GfxFamily;
  readonly waveSize: WaveSize;

  constructor(
    private readonly code: Code,
    private readonly index: number,
    readonly mode: FloatMode,
    readonly address: number,
    readonly words: readonly number[],
  ) {
    this.family = code.object.family;
    this.waveSize = code.waveSize;
  }

  get location(): SourceLocation {
    return this.code.location(this.index);
  }

  following(count: number): readonly string[] {
    return this.code.listing.texts.slice(this.index + 1, this.index + 1 + count);
  }
}

const known = new WeakMap<Listing, Code>();

/** An object's instructions for one wave size, shared by all its kernels and launches. */
export class Code {
  private readonly modes = new Map<number, ModeCode>();
  private readonly locations = new Map<number, SourceLocation>();
  private watcher: Watcher | undefined;

  private constructor(
    readonly object: CodeObject,
    readonly waveSize: WaveSize,
    readonly listing: Listing,
  ) {}

  static of(object: CodeObject, waveSize: WaveSize): Code {
    const listing = object.listings[waveSize];
    if (!listing) {
      const location = { file: object.file };
      throw badInput('bad-code-object', `the code is not wave${waveSize}`, { location });
    }
    const code = known.get(listing) ?? new Code(object, waveSize, listing);
    known.set(listing, code);
    return code;
  }

  under(modeBits: number): ModeCode {
    let code = this.modes.get(modeBits);
    if (!code) {
      code = new ModeCode(this, new FloatMode(modeBits, this.object.family));
      this.modes.set(modeBits, code);
    }
    return code;
  }

  /** Holds from each wave's next `reset` on, since the instructions are decoded anew. */
  watchWith(watcher: Watcher): void {
    if (this.watcher !== watcher) this.modes.clear();
    this.watcher = watcher;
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

  decode(index: number, mode: FloatMode): Decoded {
    const { addresses, texts } = this.listing;
    const words = wordsAt(this.listing, index);
    const site = new ListedSite(this, index, mode, addresses[index], words);
    return decode(texts[index], site, this.watcher?.(texts[index], index, site));
  }

  /** The source line if the object has line tables, else the place as a linker would name it. */
  location(index: number): SourceLocation {
    let location = this.locations.get(index);
    if (!location) {
      const { addresses, texts, sourceIndexes, sourceLines } = this.listing;
      const source = sourceLines[sourceIndexes[index]] ?? { file: this.place(addresses[index]) };
      location = { ...source, text: texts[index] };
      this.locations.set(index, location);
    }
    return location;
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
