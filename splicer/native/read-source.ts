import type Parser from 'tree-sitter';
import type { SourceLocation } from '../../support/errors.js';
import { readInput } from '../../support/files.js';
import { MAX_SOURCE_BYTES } from './compile.js';

type Node = Parser.SyntaxNode;

export interface SourceParameter {
  readonly location: SourceLocation;
  /** As written, such as `uint32_t (&logits)[4]`. */
  readonly text: string;
}

export interface SourceFunction {
  readonly name: string;
  readonly location: SourceLocation;
  readonly externC: boolean;
  readonly parameters: readonly SourceParameter[];
}

/** A place where the source names a stage: `phase(13)`, `phase_a(n)`, `stage::scores()`. */
export interface StageMention {
  readonly location: SourceLocation;
  /** As a recipe spells it (`13`, `13.A`, `scores`), or undefined if it is computed. */
  readonly stage: string | undefined;
}

export interface NativeOutline {
  readonly functions: readonly SourceFunction[];
  readonly stages: readonly StageMention[];
}

export const NO_OUTLINE: NativeOutline = { functions: [], stages: [] };

/** A tap reports its line when it runs, but not its file. */
export function tapOnLine(
  { stages }: NativeOutline,
  line: number | undefined,
): SourceLocation | undefined {
  return stages.find(({ location }) => location.line === line)?.location;
}

/** tree-sitter's grammar does not know these. Blanks of the same length keep every position. */
const QUALIFIERS =
  /\b(__(device|host|global|shared|constant|forceinline|noinline|restrict)__|SPLICE_(INLINE|GLOBAL|LDS))\b/g;

/** By file. The builds of a check all read the same text. */
const latest = new Map<string, { text: string; outline: Promise<NativeOutline> }>();

/** Finds the function definitions and taps of C++ files, without compiling them. */
export async function outlineSources(files: readonly string[]): Promise<NativeOutline> {
  const outlines: NativeOutline[] = [];
  for (const file of files) {
    const text = readInput(file, MAX_SOURCE_BYTES).toString();
    const known = latest.get(file);
    const outline = known?.text === text ? known.outline : outlineOf(file, text);
    latest.set(file, { text, outline });
    outlines.push(await outline);
  }
  return {
    functions: outlines.flatMap(({ functions }) => functions),
    stages: outlines.flatMap(({ stages }) => stages),
  };
}

async function outlineOf(file: string, text: string): Promise<NativeOutline> {
  const { default: TreeSitter } = await import('tree-sitter');
  const { default: cpp } = await import('tree-sitter-cpp');
  const parser = new TreeSitter();
  parser.setLanguage(cpp);

  const functions: SourceFunction[] = [];
  const stages: StageMention[] = [];
  const lines = text.split(/\r?\n/);
  const locate = ({ startPosition: { row, column } }: Node): SourceLocation => ({
    file,
    line: row + 1,
    column: column + 1,
    text: lines[row],
  });
  const blanked = text.replace(QUALIFIERS, (word) => ' '.repeat(word.length));
  // The default buffer holds only 32 KB.
  const { rootNode } = parser.parse(blanked, undefined, { bufferSize: 2 * text.length + 2 });
  for (const node of rootNode.descendantsOfType(['function_definition', 'call_expression'])) {
    if (node.type === 'call_expression') stages.push(...readStage(node, locate));
    else functions.push(...readFunction(node, locate));
  }
  return { functions, stages };
}

function readFunction(definition: Node, locate: (node: Node) => SourceLocation): SourceFunction[] {
  const declarator = definition.descendantsOfType('function_declarator').at(0);
  const name = declarator?.childForFieldName('declarator');
  if (!name) return [];
  const parameters = (declarator?.childForFieldName('parameters')?.namedChildren ?? [])
    .filter((node) => node.type !== 'comment' && node.text !== 'void')
    .map((node) => ({ location: locate(node), text: node.text.replace(/\s+/g, ' ') }));
  return [{ name: name.text, location: locate(name), externC: isExternC(definition), parameters }];
}

function isExternC(node: Node): boolean {
  if (node.type === 'linkage_specification') return node.childForFieldName('value')?.text === '"C"';
  return node.parent !== null && isExternC(node.parent);
}

function readStage(call: Node, locate: (node: Node) => SourceLocation): StageMention[] {
  const callee = call.childForFieldName('function')?.text ?? '';
  const named = /^(?:splice::)?stage::(\w+)$/.exec(callee);
  if (named) return [{ location: locate(call), stage: named[1] }];

  const numbered = /^(?:splice::)?phase(?:_([abc]))?$/.exec(callee);
  if (!numbered) return [];
  const number = call.childForFieldName('arguments')?.firstNamedChild?.text ?? '';
  const suffix = numbered[1] ? `.${numbered[1].toUpperCase()}` : '';
  const isDecimal = /^(0|[1-9]\d*)$/.test(number);
  return [{ location: locate(call), stage: isDecimal ? number + suffix : undefined }];
}
