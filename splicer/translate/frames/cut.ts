/** A range, which becomes the function that its cut calls. */
import type { Instruction, PtxFunction, Register, Variable } from '../../../ptx/syntax/ast.js';
import type { Cut } from '../../cut/cut.js';
import { structFields } from '../../cut/words.js';
import { calleeDeclaration, FALL_THROUGH } from '../../native/call-signature.js';
import type { Frame, FrameExit } from '../frame.js';
import type { Builder } from '../ir/builder.js';
import { TRAP, type Value } from '../ir/graph.js';
import { input } from '../ir/operations.js';
import { U64 } from '../ir/types.js';
import { findPrelude } from './prelude.js';
import { OwnVariables, sharedAddress } from './variables.js';

function fieldsOf(object: string, registers: readonly Register[]): Map<Register, string> {
  const fields = structFields(registers);
  return new Map(registers.map((register, index) => [register, `${object}.${fields[index].name}`]));
}

function onlyReturns({ statements }: PtxFunction, from: number): boolean {
  const next = statements.slice(from).find((statement) => statement.kind === 'instruction');
  return !next || (!next.guard && (next.form.name === 'ret' || next.form.name === 'exit'));
}

export class CutFrame implements Frame {
  readonly first: number;
  readonly last: number;
  readonly startsWhole = false;
  readonly prelude: readonly Instruction[];
  readonly liveIns: ReadonlyMap<Register, string>;
  readonly firstInstance = 'uniform(instance)';
  private readonly tables = new OwnVariables();

  constructor(private readonly cut: Cut) {
    const { region, binding } = cut;
    const passed = binding.arguments.flatMap(({ source }) =>
      source.kind === 'registers' ? source.registers : [],
    );
    const { instructions, given } = findPrelude(region.kernel.entry, region.first, passed);
    this.first = region.first;
    this.last = region.last;
    this.prelude = instructions;
    this.liveIns = new Map(
      [...fieldsOf('in', passed)].filter(([register]) => !given.has(register)),
    );
  }

  exitTo(target: number | 'ret' | 'exit'): FrameExit {
    const { binding, signature, exitCodes, region } = this.cut;
    const { exits } = binding.crossing;
    const named = exits.findIndex(({ exit }) =>
      typeof target === 'number'
        ? exit.kind === 'branch' && exit.target === target
        : exit.kind === target,
    );
    const index =
      named < 0 && typeof target === 'number'
        ? region.exits.findIndex(({ kind }) => kind === 'next')
        : named;
    if (index < 0) return { statement: TRAP, endsThread: true, results: new Map() };

    const fields = fieldsOf(
      'out',
      binding.results.flatMap(({ registers }) => registers),
    );
    const isResult = ([register]: [Register, string]): boolean =>
      exits[index].liveOuts.get(register)?.kind === 'result';
    const { name } = signature.exits.find(({ code }) => code === exitCodes[index]) ?? FALL_THROUGH;
    const statement = signature.exits.length > 0 ? `return exit_code::${name};` : 'return;';
    const endsThread = onlyReturns(region.kernel.entry, exits[index].exit.target);
    return { statement, endsThread, results: new Map([...fields].filter(isResult)) };
  }

  parameters(build: Builder): Value {
    return build.input(input('reinterpret_cast<uint64_t>(parameters)', U64, 'agree'), 'parameters');
  }

  /** Only a constant table that a function declares for itself can be copied. */
  addressOf(build: Builder, variable: Variable): Value | undefined {
    const passed = this.cut.binding.arguments.find(
      ({ source }) => source.kind === 'address' && source.variable === variable,
    );
    const { space, initializer } = variable;
    if (!passed)
      return initializer && space === 'const' ? this.tables.addressOf(build, variable) : undefined;
    if (space === 'shared') return sharedAddress(build, passed.name, variable);
    return build.input(input(`reinterpret_cast<uint64_t>(${passed.name})`, U64, 'agree'), space);
  }

  externalFunction(): undefined {
    return undefined;
  }

  wrap(body: readonly string[]): string[] {
    return [
      ...this.tables.outerDeclarations(),
      `${calleeDeclaration(this.cut.signature)} {`,
      ...body,
      '}',
    ];
  }
}
