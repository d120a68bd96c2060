/** Finds the single edits that can be made to a C++ file. */
import Parser from 'tree-sitter';
import cpp from 'tree-sitter-cpp';

type Node = Parser.SyntaxNode;

export const EDIT_KINDS = [
  'constant',
  'operator',
  'comparison',
  'rounding',
  'dropped guard',
  'ignored parameter',
] as const;

export interface Edit {
  readonly kind: (typeof EDIT_KINDS)[number];
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

const OPERATORS: Readonly<Record<string, string>> = {
  '+': '-',
  '-': '+',
  '*': '+',
  '/': '*',
  '%': '/',
  '<<': '>>',
  '>>': '<<',
  '&': '|',
  '|': '&',
  '^': '|',
  '&&': '||',
  '||': '&&',
  '+=': '=',
  '*=': '=',
};
const COMPARISONS: Readonly<Record<string, string>> = {
  '<': '<=',
  '<=': '<',
  '>': '>=',
  '>=': '>',
  '==': '!=',
  '!=': '==',
};

/** Words that the grammar does not know. Blanks of the same length keep every position. */
const QUALIFIERS = /\b(__(device|global|shared)__|SPLICE_(INLINE|GLOBAL|LDS))\b/g;
/** It stands where a return type would. */
const KERNEL_MACRO = /\bSPLICE_KERNEL\(\w+\)/g;
const SCALAR_TYPE = /^(const )?(int|float|uint32_t|int32_t)$/;

export function editsOf(source: string): Edit[] {
  const parser = new Parser();
  parser.setLanguage(cpp);
  const text = source
    .replace(QUALIFIERS, (word) => ' '.repeat(word.length))
    .replace(KERNEL_MACRO, (macro) => 'void'.padEnd(macro.length));
  const { rootNode } = parser.parse(text, undefined, { bufferSize: 2 * text.length + 2 });
  const visit = (node: Node): Edit[] =>
    isLeftAlone(node) ? [] : [...editsAt(node), ...node.namedChildren.flatMap(visit)];
  return visit(rootNode);
}

/** An edit to a tap is no fault of the port, and one to a type or an assertion does not compile. */
function isLeftAlone(node: Node): boolean {
  const isTap = node.type === 'call_expression' && node.text.startsWith('tap');
  return isTap || ['static_assert_declaration', 'template_argument_list'].includes(node.type);
}

function replace(kind: Edit['kind'], node: Node, text: string): Edit {
  return { kind, start: node.startIndex, end: node.endIndex, text };
}

function editsAt(node: Node): Edit[] {
  switch (node.type) {
    case 'number_literal':
      return [replace('constant', node, nextNumber(node.text))];
    case 'binary_expression':
    case 'assignment_expression':
      return [...operatorEdits(node), ...regroupings(node)];
    case 'call_expression':
      return unfused(node);
    case 'if_statement':
    case 'conditional_expression':
      return droppedGuard(node);
    case 'field_expression':
      return node.text.startsWith('parameters.') ? [replace('ignored parameter', node, '0')] : [];
    case 'function_definition':
      return ignoredArguments(node);
    default:
      return [];
  }
}

function nextNumber(literal: string): string {
  const [, digits, suffix] = /^(-?0x[\da-f]+|-?\d+)([ul]*)$/i.exec(literal) ?? [];
  if (digits === undefined) return `(${literal} * 1.0009765625f)`;
  const next = digits.startsWith('-') ? -Number(digits.slice(1)) - 1 : Number(digits) + 1;
  return `${next}${suffix}`;
}

function operatorEdits(node: Node): Edit[] {
  const [left, operator, right] = ['left', 'operator', 'right'].map((field) =>
    node.childForFieldName(field),
  );
  if (!left || !operator || !right) return [];
  const { text } = operator;
  if (text in COMPARISONS) return [replace('comparison', operator, COMPARISONS[text])];
  const edits = text in OPERATORS ? [replace('operator', operator, OPERATORS[text])] : [];
  if (text !== '&&' && text !== '||') return edits;
  return [...edits, ...[left, right].map((kept) => replace('dropped guard', node, kept.text))];
}

/** (a + b) + c becomes a + (b + c), which rounds floats at other places. */
function regroupings(node: Node): Edit[] {
  const operatorOf = (each: Node | null): string | undefined =>
    each?.type === 'binary_expression' ? each.childForFieldName('operator')?.text : undefined;
  const operator = operatorOf(node);
  const [left, c] = [node.childForFieldName('left'), node.childForFieldName('right')];
  const inner = left?.type === 'parenthesized_expression' ? left.firstNamedChild : left;
  if ((operator !== '+' && operator !== '*') || !inner || operatorOf(inner) !== operator) return [];
  const [a, b] = [inner.childForFieldName('left'), inner.childForFieldName('right')];
  const text = `(${a?.text}) ${operator} ((${b?.text}) ${operator} (${c?.text}))`;
  return [replace('rounding', node, text)];
}

/** A fused multiply-add rounds twice, or a rounded division takes the reciprocal first. */
function unfused(call: Node): Edit[] {
  const name = call.childForFieldName('function')?.text ?? '';
  const [a, b, c] =
    call.childForFieldName('arguments')?.namedChildren.map(({ text }) => text) ?? [];
  if (/(^fused|fmaf?)$/.test(name))
    return [replace('rounding', call, `((${a}) * (${b}) + (${c}))`)];
  if (!name.endsWith('div_rn')) return [];
  return [replace('rounding', call, `((${a}) * ${name}(1.0f, ${b}))`)];
}

/** An early return is never taken, and any other guarded code always runs. */
function droppedGuard(node: Node): Edit[] {
  const condition = node.childForFieldName('condition');
  if (!condition || node.text.startsWith('if constexpr')) return [];
  const leaves = /^(return|continue)\b/.test(node.childForFieldName('consequence')?.text ?? '');
  return [replace('dropped guard', condition, leaves ? '(false)' : '(true)')];
}

/** A scalar argument is set to 0 or 1 as its function starts. */
function ignoredArguments(definition: Node): Edit[] {
  const body = definition.childForFieldName('body');
  const list = definition.childForFieldName('declarator')?.childForFieldName('parameters');
  if (!body || !list) return [];
  return list.namedChildren.flatMap((parameter): Edit[] => {
    const [type, name] = ['type', 'declarator'].map((field) => parameter.childForFieldName(field));
    if (name?.type !== 'identifier' || !SCALAR_TYPE.test(type?.text ?? '')) return [];
    const at = body.startIndex + 1;
    const text = ` ${name.text} = ${type?.text === 'float' ? 1 : 0};`;
    return [{ kind: 'ignored parameter', start: at, end: at, text }];
  });
}
