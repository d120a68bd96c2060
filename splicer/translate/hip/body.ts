/**
 * Writes the blocks as C++. A block's code lies inside that of its dominator, so each value is a
 * constant in the scope that can use it. Loops are loops, and `goto` serves where `if` does not fit.
 */
import type { Block, Loop, Value } from '../ir/graph.js';
import { namedBy, variablesOf } from '../ir/naming.js';
import { BOOL } from '../ir/types.js';
import type { Statement } from '../passes/roll.js';
import type { Schedule } from '../passes/schedule.js';
import { Expressions } from './expressions.js';
import { Scopes } from './scopes.js';
import { StatementWriter } from './statements.js';

/** Where the code that is being written lies. */
interface Place {
  /** The block that control comes to if it runs off the end. */
  readonly next: Block | undefined;
  readonly loop: Loop | undefined;
}

export function writeBody(
  blocks: readonly Block[],
  statements: ReadonlyMap<Block, readonly Statement[]>,
  phis: Schedule['phis'],
): string[] {
  return new BodyWriter(blocks, statements, phis).write(blocks[0]);
}

class BodyWriter {
  /** A block stands for its label, which is left out if nothing jumps to it. */
  private readonly lines: (string | Block)[] = [];
  private readonly expressions = new Expressions();
  private readonly scopes: Scopes;
  private readonly writer: StatementWriter;
  private readonly jumpedTo = new Set<Block>();

  constructor(
    blocks: readonly Block[],
    private readonly statements: ReadonlyMap<Block, readonly Statement[]>,
    private readonly phis: Schedule['phis'],
  ) {
    this.scopes = new Scopes(blocks);
    this.writer = new StatementWriter(this.expressions, (line) => this.lines.push(line));
    for (const block of blocks) {
      const used = [
        ...(statements.get(block) ?? []).flatMap(namesIn),
        ...variablesOf(block.condition),
      ];
      for (const value of used) this.scopes.noteUse(value, block);
      block.predecessors.forEach((from, edge) => {
        const given = this.phisOf(block).flatMap(({ args }) => variablesOf(args[edge]));
        for (const value of given) this.scopes.noteUse(value, from);
      });
    }
  }

  write(entry: Block): string[] {
    this.tree(entry, { next: undefined, loop: undefined });
    const lines = this.lines.flatMap((line) => {
      if (typeof line === 'string') return line;
      return this.jumpedTo.has(line) ? `${labelOf(line)}:;` : [];
    });
    return indented(lines);
  }

  /** A block, and all that lie inside it. It loops over the last of those, as that chain can be long. */
  private tree(first: Block | undefined, place: Place): void {
    for (let block = first; block;) {
      const { loop } = block;
      block = loop?.header === block ? this.loop(loop, place) : this.block(block, place);
    }
  }

  private loop(loop: Loop, place: Place): Block | undefined {
    const followers = this.scopes.followersOf(loop);
    this.writer.declare([
      ...this.scopes.escapingFrom(loop),
      ...followers.flatMap((each) => this.phisOf(each)),
    ]);
    const inside = { next: undefined, loop };
    // The PTX's compiler has already unrolled what it saw fit to.
    this.lines.push('#pragma nounroll');
    this.inBraces('for (;;) {', () => this.tree(this.block(loop.header, inside), inside));
    return this.followers(followers, place);
  }

  /** Gives the block whose code comes next in the same scope. */
  private block(block: Block, place: Place): Block | undefined {
    for (const statement of this.statements.get(block) ?? []) this.writer.write(statement);
    const followers = this.scopes.followersOf(block);
    this.writer.declare(followers.flatMap((each) => this.phisOf(each)));
    if (followers.length === 0) return this.ending(block, place);

    const inner = { ...place, next: followers[0] };
    const [ifSet, ifClear] = block.successors;
    if (!block.condition) this.inBraces('{', () => this.edge(block, ifSet, inner));
    else if (this.isEmptyWayTo(ifSet, followers[0])) this.arm(block, false, inner);
    else {
      this.arm(block, true, inner);
      if (!this.isEmptyWayTo(ifClear, followers[0]))
        this.inBraces('else {', () => this.edge(block, ifClear, inner));
    }
    return this.followers(followers, place);
  }

  private followers(followers: readonly Block[], place: Place): Block | undefined {
    followers.forEach((follower, index) => {
      this.lines.push(follower);
      const next = followers.at(index + 1);
      if (next) this.inBraces('{', () => this.tree(follower, { ...place, next }));
    });
    return followers.at(-1);
  }

  private ending(block: Block, place: Place): Block | undefined {
    const { successors, condition, exit } = block;
    if (successors.length === 0) return void this.lines.push(exit);
    if (!condition) return this.step(block, successors[0], place);
    // The shorter way goes in braces, which keeps a row of early exits flat.
    const isSetShorter = this.scopes.sizeOf(successors[0]) <= this.scopes.sizeOf(successors[1]);
    this.arm(block, isSetShorter, { ...place, next: undefined });
    return this.step(block, successors[Number(isSetShorter)], place);
  }

  private arm(block: Block, holds: boolean, place: Place): void {
    const test = block.condition ? this.expressions.use(block.condition, BOOL) : 'true';
    this.inBraces(`if (${holds ? '' : '!'}${test}) {`, () =>
      this.edge(block, block.successors[Number(!holds)], place),
    );
  }

  private isEmptyWayTo(block: Block, target: Block): boolean {
    const isEmpty = this.scopes.isInlined(block) && !this.statements.get(block)?.length;
    return (
      isEmpty &&
      block.successors.length === 1 &&
      block.successors[0] === target &&
      this.phisOf(target).length === 0
    );
  }

  private edge(from: Block, to: Block, place: Place): void {
    this.tree(this.step(from, to, place), place);
  }

  /** Gives `to` if its code belongs here, and else jumps to it. */
  private step(from: Block, to: Block, { next, loop }: Place): Block | undefined {
    const isInlinedHere = this.scopes.isInlined(to) && from.id < to.id;
    if (isInlinedHere) this.writer.declare(this.phisOf(to));
    this.copyPhis(from, to);
    if (isInlinedHere) {
      this.lines.push(to);
      return to;
    }
    if (to === loop?.header) this.lines.push('continue;');
    else if (loop && to === this.scopes.followersOf(loop).at(0)) this.lines.push('break;');
    else if (to !== next) {
      this.jumpedTo.add(to);
      this.lines.push(`goto ${labelOf(to)};`);
    }
    return undefined;
  }

  /** All take their new values at once, so an old one that is still needed is saved first. */
  private copyPhis(from: Block, to: Block): void {
    const { expressions } = this;
    const edge = to.predecessors.indexOf(from);
    const copies = this.phisOf(to).filter((phi) => phi.args[edge] !== phi);
    const readsPhi = ({ args }: Value): boolean =>
      args[edge].kind === 'phi' && args[edge].block === to;
    const sourceOf = (phi: Value): string => expressions.use(phi.args[edge], phi.type);
    const saved = copies.filter(readsPhi);
    if (saved.length > 0) this.lines.push('{');
    for (const phi of saved)
      this.lines.push(`const auto next_${expressions.nameOf(phi)} = ${sourceOf(phi)};`);
    for (const phi of copies) {
      const name = expressions.nameOf(phi);
      this.lines.push(`${name} = ${readsPhi(phi) ? `next_${name}` : sourceOf(phi)};`);
    }
    if (saved.length > 0) this.lines.push('}');
  }

  private phisOf(block: Block): readonly Value[] {
    return this.phis.get(block) ?? [];
  }

  private inBraces(opening: string, write: () => void): void {
    this.lines.push(opening);
    write();
    this.lines.push('}');
  }
}

function namesIn(statement: Statement): Value[] {
  if (!('body' in statement)) return namedBy(statement);
  return [
    ...statement.carried.flatMap(({ initial }) => variablesOf(initial)),
    ...statement.body.flatMap(namedBy),
  ];
}

function labelOf({ id, line }: Block): string {
  return `block${id}${line > 0 ? `_line${line}` : ''}`;
}

function indented(lines: readonly string[]): string[] {
  let depth = 1;
  return lines.map((line) => {
    if (line === '}') depth--;
    const text = line && '  '.repeat(depth) + line;
    if (line.endsWith('{')) depth++;
    return text;
  });
}
