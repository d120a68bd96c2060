/** Lays the statements out in blocks, with calls inlined. Nothing is computed yet. */
import { controlFlowOf } from '../../../ptx/analysis/control-flow.js';
import type { Instruction, PtxFunction, PtxModule, Statement } from '../../../ptx/syntax/ast.js';
import { callParts } from '../../../ptx/syntax/operands.js';
import { remembered } from '../../../support/lazy.js';
import type { Frame, FrameExit } from '../frame.js';
import { Block, TRAP } from '../ir/graph.js';
import { refusal } from '../refusal.js';

/** Inlining can multiply a kernel's size with each level of calls. */
export const MAX_TRANSLATED_INSTRUCTIONS = 500_000;
export const MAX_CALL_DEPTH = 64;

export type Step =
  /** With `isGuarded`, its guard is still to be applied. */
  | { readonly kind: 'run'; readonly instruction: Instruction; readonly isGuarded: boolean }
  /** The block's condition is the instruction's guard. */
  | { readonly kind: 'test'; readonly instruction: Instruction }
  /** Or that a `brx` has this index. */
  | { readonly kind: 'case'; readonly instruction: Instruction; readonly index: number }
  | {
      readonly kind: 'enter' | 'return';
      readonly instruction: Instruction;
      readonly callee: PtxFunction;
    }
  | { readonly kind: 'tap'; readonly statement: Statement; readonly when: 'before' | 'after' }
  | { readonly kind: 'leave'; readonly exit: FrameExit };

export interface Outline {
  readonly entry: Block;
  readonly steps: Map<Block, Step[]>;
}

/** One function's statements, as the kernel itself or as one inlined call. */
interface Instance {
  readonly definition: PtxFunction;
  readonly callers: readonly PtxFunction[];
  blockAt(index: number): Block;
  afterReturn(): Block;
}

/** @param tapped The indices of the entry's statements that have taps around them. */
export function outlineBlocks(
  module: PtxModule,
  entry: PtxFunction,
  frame: Frame,
  tapped: ReadonlySet<number>,
): Outline {
  return new Outliner(module, frame, tapped).outline(entry);
}

class Outliner {
  private readonly steps = new Map<Block, Step[]>();
  private readonly exits = new Map<Parameters<Frame['exitTo']>[0], Block>();
  private current = new Block(0);
  private instructionCount = 0;

  constructor(
    private readonly module: PtxModule,
    private readonly frame: Frame,
    private readonly tapped: ReadonlySet<number>,
  ) {}

  outline(definition: PtxFunction): Outline {
    const { first, last, prelude } = this.frame;
    const entry = this.current;
    for (const instruction of prelude) this.add({ kind: 'run', instruction, isGuarded: false });
    const inside = labelledBlocks(definition);
    const instance: Instance = {
      definition,
      callers: [],
      blockAt: (index) => (index >= first && index <= last ? inside(index) : this.exitTo(index)),
      afterReturn: () => this.exitTo('ret'),
    };
    this.addStatements(instance, definition.statements.slice(first, last + 1));
    this.jump(this.exitTo(last + 1));
    return { entry, steps: this.steps };
  }

  private exitTo(target: Parameters<Frame['exitTo']>[0]): Block {
    return remembered(this.exits, target, () => {
      const exit = this.frame.exitTo(target);
      const block = Object.assign(new Block(0), {
        exit: exit.statement,
        endsThread: exit.endsThread,
      });
      this.steps.set(block, [{ kind: 'leave', exit }]);
      return block;
    });
  }

  private add(step: Step): void {
    remembered(this.steps, this.current, () => []).push(step);
  }

  /** Whatever follows a jump is unreachable until a label. */
  private jump(target: Block, next = new Block(0)): void {
    this.current.successors = [target];
    this.current = next;
  }

  /** Runs `taken` in a block of its own if the test holds, and goes on in another if it does not. */
  private branch(test: Step, line: number, taken: (rest: Block) => void): void {
    const [first, second, rest] = [new Block(line), new Block(line), new Block(line)];
    this.add(test);
    this.current.successors = [first, second];
    second.successors = [rest];
    this.current = first;
    taken(rest);
    this.current = rest;
  }

  private addStatements(instance: Instance, statements: readonly Statement[]): void {
    for (const statement of statements) {
      const hasTaps = instance.callers.length === 0 && this.tapped.has(statement.index);
      if (statement.kind === 'label') {
        const block = instance.blockAt(statement.index);
        this.jump(block, block);
      }
      if (hasTaps) this.add({ kind: 'tap', statement, when: 'before' });
      if (statement.kind === 'instruction') this.addInstruction(instance, statement);
      if (hasTaps) this.add({ kind: 'tap', statement, when: 'after' });
    }
  }

  private addInstruction(instance: Instance, instruction: Instruction): void {
    if (++this.instructionCount > MAX_TRANSLATED_INSTRUCTIONS) {
      const cause = `with its calls, the code has over ${MAX_TRANSLATED_INSTRUCTIONS} instructions`;
      throw refusal(this.module, instruction, cause);
    }
    const { guard, form, firstLine } = instruction;
    if (!guard) return this.addUnguarded(instance, instruction);
    if (form.effects.pure) return this.add({ kind: 'run', instruction, isGuarded: true });
    this.branch({ kind: 'test', instruction }, firstLine, (rest) => {
      this.addUnguarded(instance, instruction);
      this.jump(rest);
    });
  }

  private addUnguarded(instance: Instance, instruction: Instruction): void {
    switch (instruction.form.name) {
      case 'bra':
      case 'brx':
        return this.addBranch(instance, instruction);
      case 'ret':
        return this.jump(instance.afterReturn());
      case 'exit':
        return this.jump(this.exitTo('exit'));
      case 'trap':
      case 'brkpt':
        return this.trap();
      case 'call':
        return this.addCall(instance, instruction);
      default:
        return this.add({ kind: 'run', instruction, isGuarded: false });
    }
  }

  private trap(): void {
    this.current.exit = TRAP;
    this.current = new Block(0);
  }

  private addBranch(instance: Instance, instruction: Instruction): void {
    const targets = controlFlowOf(instance.definition).targetsOf(instruction);
    if (targets.length === 0) throw refusal(this.module, instruction, 'it names no label');
    if (instruction.form.name === 'bra') return this.jump(instance.blockAt(targets[0]));
    targets.forEach((target, index) => {
      const test = { kind: 'case', instruction, index } as const;
      this.branch(test, instruction.firstLine, () => this.jump(instance.blockAt(target)));
    });
    this.trap();
  }

  private addCall(instance: Instance, instruction: Instruction): void {
    const { callee: named } = callParts(instruction);
    if (named?.kind !== 'symbol' || named.symbol.kind === 'variable') {
      throw refusal(this.module, instruction, 'it calls through a pointer');
    }
    const callee = named.symbol;
    if (callee.name === '__assertfail') return this.trap();
    if (!callee.body) return this.add({ kind: 'run', instruction, isGuarded: false });
    const callers = [...instance.callers, instance.definition];
    if (callers.includes(callee))
      throw refusal(this.module, instruction, `${callee.name} is recursive`);
    if (callers.length > MAX_CALL_DEPTH) {
      throw refusal(this.module, instruction, `calls nest more than ${MAX_CALL_DEPTH} deep`);
    }

    const after = new Block(instruction.firstLine);
    const inlined = { definition: callee, callers, blockAt: labelledBlocks(callee) };
    this.add({ kind: 'enter', instruction, callee });
    this.addStatements({ ...inlined, afterReturn: () => after }, callee.statements);
    this.jump(after, after);
    this.add({ kind: 'return', instruction, callee });
  }
}

function labelledBlocks({ statements }: PtxFunction): (index: number) => Block {
  const blocks = new Map<number, Block>();
  return (index) => remembered(blocks, index, () => new Block(statements[index].firstLine));
}
