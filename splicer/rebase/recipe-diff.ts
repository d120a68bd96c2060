import path from 'node:path';
import { createPatch, FILE_HEADERS_ONLY } from 'diff';
import { withSlashes } from '../../support/paths.js';
import { applyEdits, type TextEdit } from '../edits.js';

export type FieldValue = string | number | readonly number[];

export interface RecipeChange {
  /** Such as `cuts[0].lines`. */
  readonly field: string;
  /** Undefined for a field that the recipe lacks. */
  readonly before: FieldValue | undefined;
  readonly after: FieldValue;
  /** For a cut's new `lines`: its `standInLines`, ahead of which they are written. */
  readonly beside?: readonly number[];
}

export interface RecipeDiff {
  /** A unified diff of the recipe's file, or empty. */
  readonly patch: string;
  /** Changes to values that the file computes or imports, so that they are not in the patch. */
  readonly byHand: readonly RecipeChange[];
}

/** A recipe is a program, so only values that its text spells out can be patched. */
export function diffRecipeFile(
  file: string,
  text: string,
  changes: readonly RecipeChange[],
): RecipeDiff {
  const code = withoutComments(text);
  const edits = new Map<number, TextEdit>();
  const byHand: RecipeChange[] = [];
  for (const change of changes) {
    const found = [...code.matchAll(patternOf(change))];
    const isClaimed = (other: RecipeChange): boolean =>
      patternOf(other).source === patternOf(change).source;
    // One spelling for each field that has this value: any more could be something else's.
    if (found.length === 0 || found.length > changes.filter(isClaimed).length) byHand.push(change);
    else for (const match of found) edits.set(match.index, editOf(match, change));
  }
  return { patch: patchOf(file, text, applyEdits(text, [...edits.values()])), byHand };
}

/** For changes with no text to patch: the fields, one to a line, as a diff would show them. */
export function formatChanges(changes: readonly RecipeChange[]): string[] {
  return changes.flatMap(({ field, before, after }) => [
    ...(before === undefined ? [] : [`-${field}: ${spell(before)}`]),
    `+${field}: ${spell(after)}`,
  ]);
}

function patchOf(file: string, before: string, after: string): string {
  if (before === after) return '';
  const name = withSlashes(path.relative('.', file));
  return createPatch(name, before, after, undefined, undefined, {
    headerOptions: FILE_HEADERS_ONLY,
  });
}

/** Blanks them out, so that offsets stay. */
function withoutComments(text: string): string {
  const stringOrComment = /(['"`])(?:\\.|(?!\1)[^\\\n])*\1|\/\/.*|\/\*[^]*?\*\//g;
  return text.replace(stringOrComment, (found, quote?: string) =>
    quote ? found : ' '.repeat(found.length),
  );
}

/** Matches the old value, behind its key or function where it has one. */
function patternOf({ field, before, beside = [] }: RecipeChange): RegExp {
  if (before === undefined)
    return new RegExp(String.raw`(?=\bstandInLines\s*:\s*${listPattern(beside)})`, 'g');
  const name = field.split('.').at(-1) ?? '';
  const key = name.endsWith(']') ? '' : String.raw`(?<=\b${name}['"]?\s*:\s*)`;
  if (typeof before === 'object') return new RegExp(key + listPattern(before), 'g');
  if (typeof before === 'string') {
    const escaped = before.replace(/[^\w%]/g, String.raw`\$&`);
    return new RegExp(String.raw`${key}(['"])(?:\./)?${escaped}\1`, 'g');
  }
  const lead = name === 'phase' ? String.raw`(?<=\b(?:accumulators|operand)\(\s*)` : key;
  return new RegExp(String.raw`${lead}${before}\b`, 'g');
}

function listPattern(numbers: readonly number[]): string {
  return String.raw`\[\s*${numbers.join(String.raw`\s*,\s*`)}\s*,?\s*\]`;
}

function editOf(match: RegExpExecArray, { before, after }: RecipeChange): TextEdit {
  const value = spell(after, match[1]);
  const text = before === undefined ? `lines: ${value}, ` : value;
  return { start: match.index, end: match.index + match[0].length, text };
}

function spell(value: FieldValue, quote = "'"): string {
  if (typeof value === 'object') return `[${value.join(', ')}]`;
  if (typeof value === 'number') return `${value}`;
  return quote + value.replaceAll('\\', '\\\\').replaceAll(quote, `\\${quote}`) + quote;
}
