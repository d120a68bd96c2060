import { accessesOf, destinationOf } from '../../ptx/instruction/accesses.js';
import type { Register } from '../../ptx/syntax/ast.js';
import { textOf } from '../../ptx/syntax/location.js';
import { registersIn } from '../../ptx/syntax/operands.js';
import { applyEdits } from '../edits.js';
import { argumentWords, FALL_THROUGH, resultWords } from '../native/call-signature.js';
import { warpPosition } from '../warp-position.js';
import type { ArgumentSource } from './bind-roles.js';
import type { ExitCrossing } from './crossing.js';
import type { Cut } from './cut.js';
import { PtxBlock } from './ptx-block.js';
import type { Recomputation, Value } from './recompute.js';
import { widthOf, wordsOf } from './words.js';

const ARGUMENTS = 'splice_arguments';
const RESULTS = 'splice_results';

function wordArray(name: string, words: number): string[] {
  return words > 0 ? [`.param .align 4 .b8 ${name}[${4 * words}]`] : [];
}

/** One `.b8` array each way, which ZLUDA turns into `[n x i32] callee([m x i32])`. */
export function calleePrototype({ signature }: Cut): string {
  const returns = wordArray(RESULTS, resultWords(signature)).map((array) => `(${array}) `);
  const parameters = wordArray(ARGUMENTS, argumentWords(signature));
  return `.func ${returns.join('')}${signature.callee}(${parameters.join('')})`;
}

/** The register that counts entries to the cut, if an argument needs that. The entry declares it. */
export function visitCounter({ binding, signature }: Cut): string | undefined {
  const isNeeded = binding.arguments.some(({ source }) => source.kind === 'instance');
  return isNeeded ? visitCounterName(signature.callee) : undefined;
}

export function visitCounterName(callee: string): string {
  return `%splice_visits_${callee}`;
}

/** The statements that take a region's place, without their scope's braces. */
export function writeCall(cut: Cut): string[] {
  return new CallWriter(cut).write();
}

class CallWriter {
  private readonly block = new PtxBlock();
  private readonly results = new Map<Register, string>();
  /** For the exit being written: where each instruction left its destinations. */
  private recomputed = new Map<Recomputation, Map<Register, string>>();

  constructor(private readonly cut: Cut) {}

  write(): string[] {
    const { block } = this;
    const { signature, binding, exitCodes } = this.cut;
    const inputs = wordArray(ARGUMENTS, argumentWords(signature));
    const outputs = wordArray(RESULTS, resultWords(signature));
    for (const array of [...inputs, ...outputs]) block.add(`${array};`);

    const words = binding.arguments.flatMap(({ source }) => this.argumentWords(source));
    words.forEach((word, index) => block.add(`st.param.b32 [${ARGUMENTS}+${4 * index}], ${word};`));
    const visits = visitCounter(this.cut);
    if (visits) block.add(`add.u32 ${visits}, ${visits}, 1;`);
    const parts = [
      ...outputs.map(() => `(${RESULTS})`),
      signature.callee,
      ...inputs.map(() => `(${ARGUMENTS})`),
    ];
    block.add(`call ${parts.join(', ')};`);

    const exitCode = this.readResults();
    const { exits } = binding.crossing;
    exits.forEach((exit, index) => {
      if (exit.exit.kind !== 'next') this.leaveIf(exit, exitCode, exitCodes[index]);
    });
    this.fallThrough(
      exits.find(({ exit }) => exit.kind === 'next'),
      exitCode,
    );
    return block.lines();
  }

  private argumentWords(source: ArgumentSource): string[] {
    const { block } = this;
    if (source.kind === 'registers') {
      return source.registers.flatMap((register) =>
        block.toWords(register.name, widthOf(register)),
      );
    }
    if (source.kind === 'instance') return [this.nextInstance()];
    if (source.kind === 'address') {
      const width = source.variable.space === 'shared' ? 32 : 64;
      return block.toWords(block.value(`b${width}`, `mov.u${width}`, source.variable.name), width);
    }
    const width = 8 * source.bytes;
    const address = `[${source.parameter.name}+${source.offset}]`;
    return block.toWords(block.value(`b${width}`, `ld.param.u${width}`, address), width);
  }

  private nextInstance(): string {
    const { block } = this;
    const [thread, warp, warps, scratch] = Array.from({ length: 4 }, () => block.temporary('b32'));
    for (const statement of warpPosition({ thread, warp, warps }, scratch)) block.add(statement);
    return block.value('b32', 'mad.lo.u32', `${visitCounter(this.cut)}, ${warps}, ${warp}`);
  }

  /** Returns the register that holds the exit code, if the callee returns one. */
  private readResults(): string | undefined {
    const { block, cut } = this;
    const words = Array.from({ length: resultWords(cut.signature) }, (_, index) =>
      block.value('b32', 'ld.param.b32', `[${RESULTS}+${4 * index}]`),
    );
    for (const register of cut.binding.results.flatMap(({ registers }) => registers)) {
      this.results.set(register, block.fromWords(register, words.splice(0, wordsOf(register))));
    }
    return words.at(0);
  }

  private leaveIf(crossing: ExitCrossing, exitCode: string | undefined, code: number): void {
    const { block } = this;
    const otherwise = `$splice_not_exit_${code}`;
    block.add(`@${block.value('pred', 'setp.ne.b32', `${exitCode}, ${code}`)} bra ${otherwise};`);
    this.assignLiveOuts(crossing);
    const { kind, label } = crossing.exit;
    block.add(kind === 'branch' ? `bra ${label};` : `${kind};`);
    block.add(`${otherwise}:`);
  }

  /** An exit code that means nothing here traps, rather than pass for another. */
  private fallThrough(crossing: ExitCrossing | undefined, exitCode: string | undefined): void {
    const { block } = this;
    if (!crossing) return block.add('trap;');
    if (exitCode) {
      block.add(
        `@${block.value('pred', 'setp.ne.b32', `${exitCode}, ${FALL_THROUGH.code}`)} trap;`,
      );
    }
    this.assignLiveOuts(crossing);
  }

  /** All values are found before any register is set, since one may need another's old value. */
  private assignLiveOuts({ liveOuts }: ExitCrossing): void {
    this.recomputed = new Map();
    const moves = [...liveOuts].map(([register, value]) => ({
      register,
      holder: this.holderOf(register, value),
    }));
    for (const { register, holder } of moves) this.block.copy(register, register.name, holder);
  }

  private holderOf(register: Register, value: Value): string {
    if (value.kind === 'entry') return register.name;
    if (value.kind === 'undefined') return this.block.temporary(register.type);
    const holders = value.kind === 'result' ? this.results : this.recompute(value.recomputation);
    const holder = holders.get(register);
    if (holder === undefined) throw new Error(`nothing holds ${register.name} after the call`);
    return holder;
  }

  /** Repeats the instruction's own text, with its registers renamed. */
  private recompute(recomputation: Recomputation): Map<Register, string> {
    const done = this.recomputed.get(recomputation);
    if (done) return done;
    const { instruction, inputs, fallbacks } = recomputation;
    const sources = new Map(
      [...inputs].map(([register, value]) => [register, this.holderOf(register, value)]),
    );
    const targets = new Map<Register, string>();
    for (const register of accessesOf(instruction).writes) {
      const target = this.block.temporary(register.type);
      const fallback = fallbacks.get(register);
      if (fallback) this.block.copy(register, target, this.holderOf(register, fallback));
      targets.set(register, target);
    }

    const destination = destinationOf(instruction);
    const operands = [...(instruction.guard ? [instruction.guard] : []), ...instruction.operands];
    const renames = operands.flatMap((operand) =>
      registersIn(operand).map(({ register, start, end }) => ({
        start: start - instruction.start,
        end: end - instruction.start,
        text: (operand === destination ? targets : sources).get(register) ?? register.name,
      })),
    );
    const { module } = this.cut.region.kernel;
    this.block.add(applyEdits(textOf(module, instruction), renames));
    this.recomputed.set(recomputation, targets);
    return targets;
  }
}
