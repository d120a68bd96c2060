import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { badInput, type SourceLocation, type SpliceError } from '../../support/errors.js';
import { readInput } from '../../support/files.js';
import { LAUNCH_LIMITS } from './format.js';

const MAX_FIELD_SHOWN = 40;

/** One line of a manifest: a tag, then fields that are taken from left to right. */
export class ManifestLine {
  readonly tag: string;
  private readonly fields: string[];

  constructor(readonly location: Required<Omit<SourceLocation, 'column'>>) {
    const [tag, ...fields] = location.text.trim().split(/\s+/);
    const comment = fields.findIndex((field) => field.startsWith('#'));
    this.tag = tag.toLowerCase();
    this.fields = comment < 0 ? fields : fields.slice(0, comment);
  }

  error(message: string, earlier?: ManifestLine): SpliceError {
    const related = earlier && [earlier.location];
    return badInput('bad-manifest', message, { location: this.location, related });
  }

  word(what: string): string {
    const field = this.fields.shift();
    if (field === undefined) throw this.error(`the ${this.tag} line lacks ${what}`);
    return field;
  }

  /** Decimal, or hexadecimal after `0x`. Both bounds are included. */
  integer(what: string, low: number, high: number): number {
    const field = this.word(what);
    const value = /^(\d+|0x[\da-f]+)$/i.test(field) ? Number(field) : NaN;
    if (value >= low && value <= high) return value;
    throw this.error(`${what} must be a whole number from ${low} to ${high}, not ${shown(field)}`);
  }

  choice<Choice extends string>(what: string, choices: readonly Choice[]): Choice {
    const field = this.word(what);
    const choice = choices.find((candidate) => candidate === field.toLowerCase());
    if (choice !== undefined) return choice;
    throw this.error(`${what} must be one of ${choices.join(', ')}, not ${shown(field)}`);
  }

  /** All that is left of the line. */
  phrase(what: string): string {
    return [this.word(what), ...this.fields.splice(0)].join(' ');
  }

  end(): void {
    if (this.fields.length === 0) return;
    throw this.error(`the ${this.tag} line has a field too many: ${shown(this.fields[0])}`);
  }
}

function shown(field: string): string {
  return field.length > MAX_FIELD_SHOWN ? `"${field.slice(0, MAX_FIELD_SHOWN)}..."` : `"${field}"`;
}

/** Lines are looked up by tag, so their order is free and those with other tags are passed over. */
export class Manifest {
  private readonly lines: readonly ManifestLine[];

  constructor(readonly file: string) {
    this.lines = legacyHookDecode(readInput(file, LAUNCH_LIMITS.manifestBytes), 'utf-8')
      .split(/\r\n?|\n/)
      .map((text, index) => new ManifestLine({ file, line: index + 1, text }));
  }

  all(...tags: string[]): ManifestLine[] {
    return this.lines.filter((line) => tags.includes(line.tag));
  }

  optional(tag: string): ManifestLine | undefined {
    const [first, second] = this.all(tag);
    if (second) throw second.error(`there is already a ${tag} line`, first);
    return first;
  }

  required(tag: string, fields: string): ManifestLine {
    const line = this.optional(tag);
    if (line) return line;
    throw badInput('bad-manifest', `there is no ${tag} line`, {
      location: { file: this.file },
      hint: `Add a line of the form "${tag} ${fields}", with blanks between its fields.`,
    });
  }
}
