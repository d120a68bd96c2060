import type { Phase } from '../../ptx/analysis/phases.js';
import type { Operand, Register, Variable } from '../../ptx/syntax/ast.js';
import { listSome } from '../../ptx/syntax/functions.js';
import { locationOf } from '../../ptx/syntax/location.js';
import { badInput, type SpliceError } from '../../support/errors.js';
import { formatLines, phaseNumbered } from '../kernel.js';
import { typeNameOf, type CallParameter } from '../native/call-signature.js';
import type { CutRequest } from '../recipe/recipe.js';
import {
  liveIns,
  liveOuts,
  type ArgumentRole,
  type FieldType,
  type ResultRole,
} from '../recipe/roles.js';
import { findCrossing, type Crossing } from './crossing.js';
import { Definitions } from './definitions.js';
import { moduleVariablesOf, parameterAt, sharedArraysOf } from './parameters.js';
import { contains, type Region } from './region.js';
import {
  accumulatorOperands,
  inputOperands,
  isVisibleIn,
  registerNamed,
} from './role-registers.js';
import { structFields, widthOf, wordsOf } from './words.js';

/** What the PTX passes for one argument. */
export type ArgumentSource =
  | {
      readonly kind: 'field';
      readonly parameter: Variable;
      readonly offset: number;
      readonly bytes: number;
    }
  | { readonly kind: 'instance' }
  | { readonly kind: 'address'; readonly variable: Variable }
  | { readonly kind: 'registers'; readonly registers: readonly Register[] };

export interface BoundArgument extends CallParameter {
  readonly source: ArgumentSource;
}

export interface BoundResult extends CallParameter {
  readonly registers: readonly Register[];
}

export interface Binding {
  readonly crossing: Crossing;
  readonly arguments: readonly BoundArgument[];
  readonly results: readonly BoundResult[];
}

export type RoleRequest = Pick<CutRequest, 'callee' | 'arguments' | 'results'>;

const FIELD_BYTES: Readonly<Record<FieldType, number>> = {
  pointer: 8,
  u16: 2,
  u32: 4,
  u64: 8,
  f32: 4,
};

/** Gives each role its registers or symbol, and checks that no live-out is left over. */
export function bindRoles(region: Region, request: RoleRequest): Binding {
  return new RoleBinder(region, request).bind();
}

class RoleBinder {
  private readonly definitions: Definitions;

  constructor(
    private readonly region: Region,
    private readonly request: RoleRequest,
  ) {
    this.definitions = new Definitions(region);
  }

  bind(): Binding {
    const resultRoles = Object.entries(this.request.results ?? { out: liveOuts() });
    const named = resultRoles.map(([name, role]) => this.resultRegisters(name, role));
    const namedResults = new Set(named.flatMap((registers) => registers ?? []));
    const crossing = findCrossing(this.region, namedResults, this.definitions);
    if (!named.includes(undefined)) this.refuseUncovered(crossing.unnamedResults);
    const results = resultRoles.map(([name], index): BoundResult => {
      const registers = named[index] ?? crossing.unnamedResults;
      return { ...this.carry(name, registers, named[index] === undefined), registers };
    });

    const argumentRoles = Object.entries(this.request.arguments ?? { in: liveIns() });
    const explicit = argumentRoles.map(([name, role]) => this.argument(name, role));
    const passed = new Set(
      explicit.flatMap((bound) =>
        bound?.source.kind === 'registers' ? bound.source.registers : [],
      ),
    );
    const others = crossing.liveIns.filter((register) => !passed.has(register));
    const boundArguments = argumentRoles.map(
      ([name], index) => explicit[index] ?? this.registerArgument(name, others, true),
    );
    return { crossing, arguments: boundArguments, results };
  }

  /** Undefined for the role that takes whatever is left. */
  private resultRegisters(name: string, role: ResultRole): Register[] | undefined {
    if (role.role === 'live-outs') return undefined;
    if (role.role === 'registers') {
      const registers = this.named(name, role.names);
      const unwritten = registers.find((register) => this.definitions.of(register).length === 0);
      if (unwritten) throw this.refuse(name, `${unwritten.name} is not written in the range`);
      return registers;
    }

    const phase = phaseNumbered(this.region.kernel, role.phase);
    if (!contains(this.region, phase.last)) {
      throw this.refuse(name, `phase ${phase.number} does not end in the range`);
    }
    return this.registersOf(name, accumulatorOperands(phase));
  }

  private argument(name: string, role: ArgumentRole): BoundArgument | undefined {
    const { kernel } = this.region;
    switch (role.role) {
      case 'live-ins':
        return undefined;
      case 'instance':
        return { ...scalar(name, 'u32', { kind: 'instance' }), uniform: false };
      case 'parameter-field':
        return this.field(name, role.offset, role.type);
      case 'parameter-block': {
        const variable = kernel.entry.parameters.at(0);
        if (!variable) throw this.refuse(name, 'the kernel has no parameters');
        return scalar(name, 'pointer', { kind: 'address', variable });
      }
      case 'shared-base':
        return scalar(name, 'u32', { kind: 'address', variable: this.shared(name, role.symbol) });
      case 'variable-address': {
        const variable = moduleVariablesOf(kernel.entry).find(
          (each) => each.name === role.symbol && !each.scope,
        );
        if (!variable) throw this.refuse(name, `the kernel uses no variable ${role.symbol}`);
        return scalar(name, 'pointer', { kind: 'address', variable });
      }
      case 'registers':
        return this.registerArgument(name, this.named(name, role.names), false);
      case 'accumulators':
      case 'operand': {
        const phase = phaseNumbered(kernel, role.phase);
        const operands =
          role.role === 'operand' ? inputOperands(phase, role.operand) : accumulatorOperands(phase);
        const registers = this.setAtEntry(name, operands);
        if (role.role === 'operand') this.refuseComputedInside(name, registers, phase);
        return this.registerArgument(name, registers, false);
      }
    }
  }

  private field(name: string, offset: number, type: FieldType): BoundArgument {
    const bytes = FIELD_BYTES[type];
    const place = parameterAt(this.region.kernel.entry, offset, bytes);
    if (!place || offset % bytes !== 0) {
      throw this.refuse(name, `the parameter block has no aligned ${type} at offset ${offset}`);
    }
    return scalar(name, type, { kind: 'field', bytes, ...place });
  }

  private shared(name: string, symbol: string | undefined): Variable {
    const arrays = sharedArraysOf(this.region.kernel);
    const matching = arrays.filter((array) => symbol === undefined || array.name === symbol);
    if (matching.length === 1) return matching[0];
    const used = arrays.length > 0 ? listSome(arrays.map((array) => array.name)) : 'none';
    throw this.refuse(name, `name one of the kernel's shared arrays (it uses ${used})`);
  }

  private setAtEntry(name: string, operands: readonly Operand[]): Register[] {
    const registers = this.registersOf(name, operands);
    const unset = registers.find(
      (register) =>
        !this.definitions.hasValueAtEntry(register) || !isVisibleIn(register, this.region.scope),
    );
    if (unset) throw this.refuse(name, `${unset.name} has no value where the range starts`);
    return registers;
  }

  /** In a loop such a register does have a value at the entry: that of the round before. */
  private refuseComputedInside(name: string, registers: readonly Register[], phase: Phase): void {
    if (!contains(this.region, phase.first)) return;
    const start = this.definitions.before(phase.first);
    for (const register of registers) {
      const { definitions, fromEntry } = this.definitions.reaching(register, [start]);
      if (fromEntry) continue;
      const [{ firstLine }] = definitions;
      throw this.refuse(
        name,
        `${register.name} gets its value inside the range, on line ${firstLine}`,
      );
    }
  }

  private registersOf(name: string, operands: readonly Operand[]): Register[] {
    return operands.map((operand) => {
      if (operand.kind === 'register') return operand.register;
      throw this.refuse(name, 'it holds a constant, not only registers');
    });
  }

  private named(name: string, registerNames: readonly string[]): Register[] {
    return registerNames.map((registerName) => {
      const register = registerNamed(this.region.kernel, this.region.scope, registerName);
      if (register) return register;
      throw this.refuse(name, `the kernel uses no register ${registerName}`);
    });
  }

  private registerArgument(
    name: string,
    registers: readonly Register[],
    asStruct: boolean,
  ): BoundArgument {
    return { ...this.carry(name, registers, asStruct), source: { kind: 'registers', registers } };
  }

  private carry(name: string, registers: readonly Register[], asStruct: boolean): CallParameter {
    const odd = registers.find((register) => widthOf(register) === undefined);
    if (odd) {
      throw this.refuse(name, `${odd.name} is a vector or has 8 or 128 bits, and cannot cross`);
    }
    const words = registers.reduce((sum, register) => sum + wordsOf(register), 0);
    const typeName = typeNameOf(this.request.callee, name);
    return {
      name,
      words,
      uniform: false,
      shape: asStruct
        ? { kind: 'struct', typeName, fields: structFields(registers) }
        : { kind: 'array' },
    };
  }

  private refuseUncovered(uncovered: readonly Register[]): void {
    if (uncovered.length === 0) return;
    const { kernel, lines } = this.region;
    const written = this.definitions.of(uncovered[0]);
    const names = listSome(uncovered.map(({ name }) => name));
    const message =
      `no result of ${this.request.callee} covers ${names}: written in lines ${formatLines(lines)}, ` +
      'read after them, and not recomputable from constants and live-ins';
    throw badInput('uncovered-live-out', message, {
      location: locationOf(kernel.module, written[written.length - 1]),
      hint: "Add accumulators(N), registers(...) or liveOuts() to the cut's results.",
    });
  }

  private refuse(name: string, cause: string): SpliceError {
    const location = locationOf(this.region.kernel.module, this.region.statements[0]);
    return badInput('bad-role', `\`${name}\` of ${this.request.callee}: ${cause}`, { location });
  }
}

function scalar(name: string, type: FieldType, source: ArgumentSource): BoundArgument {
  const words = Math.ceil(FIELD_BYTES[type] / 4);
  return { name, shape: { kind: 'scalar', type }, words, uniform: true, source };
}
