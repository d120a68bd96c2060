import { Node, NodeKind } from 'assemblyscript';

/** A comment such as "unroll 8", right before a `for`, has that many rounds written out. */
const UNROLL = /\/\* unroll (\d+) \*\/\s*$/;

/** `for (a; b; c) d` as `a; if (b) do { d; c } while (b)`, perhaps after copies of the first rounds. */
function reshape({ initializer, condition, incrementor, body, range }) {
  const round = [body, Node.createExpressionStatement(incrementor)];
  const block = (statements) => Node.createBlockStatement(statements, range);
  const guarded = (statement) => Node.createIfStatement(condition, statement, null, range);
  let rounds = guarded(Node.createDoStatement(block(round), condition, range));
  const [, copies = 0] = UNROLL.exec(range.source.text.slice(range.start - 40, range.start)) ?? [];
  for (let copy = 0; copy < copies; copy++) rounds = guarded(block([...round, rounds]));
  return block([initializer, rounds]);
}

function visit(node) {
  if (node.statements) node.statements = node.statements.map(visit);
  for (const part of ['body', 'ifTrue', 'ifFalse']) node[part] &&= visit(node[part]);
  if (node.kind !== NodeKind.For || !node.initializer || !node.incrementor) return node;
  return /\b(break|continue)\b/.test(node.range.toString()) ? node : reshape(node);
}

/**
 * V8 moves a constant out of a loop only if the loop tests at its end, and otherwise builds each
 * vector constant anew in every round.
 */
export default class ShapeLoops {
  afterParse(parser) {
    for (const source of parser.sources) if (!source.isLibrary) visit(source);
  }
}
