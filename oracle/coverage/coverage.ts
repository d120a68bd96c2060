/** Tracks what runs of the original have exercised of the code that a port takes over. */
import type { FunctionCode } from '../../emulator/ptx/run/function-code.js';
import type { Watcher } from '../../emulator/ptx/run/watch.js';
import { controlFlowOf } from '../../ptx/analysis/control-flow.js';
import { OriginAnalysis } from '../../ptx/analysis/origins.js';
import { referencesOf } from '../../ptx/analysis/references.js';
import { valueFlowOf } from '../../ptx/analysis/value-flow.js';
import type { Instruction, PtxFunction } from '../../ptx/syntax/ast.js';
import { symbolsIn } from '../../ptx/syntax/operands.js';
import { contains } from '../../splicer/cut/region.js';
import type { NativeRange } from '../../splicer/plan-data.js';
import { DeadWays } from './dead-ways.js';
import { GUARD_WAYS, Obligation, type Obligations } from './obligations.js';
import { probesOf, type Clues, type Probe } from './probes.js';

/** An instruction with obligations. The first of a basic block stands for all of it having run. */
export interface Site {
  readonly instruction: Instruction;
  readonly definition: PtxFunction;
  readonly origins: OriginAnalysis;
  readonly probes: readonly Probe[];
  readonly obligations: Obligations;
  /** By the launches that the check runs. */
  met: Obligations;
}

/** The obligations that one run met, and that were not met before. */
export type Gains = ReadonlyMap<Site, Obligations>;

/** The instructions of one function that the port takes over. */
export interface CoveredFunction {
  readonly definition: PtxFunction;
  readonly origins: OriginAnalysis;
  readonly deadWays: DeadWays;
  readonly ranges: readonly NativeRange[];
  readonly instructions: readonly Instruction[];
}

export class Coverage {
  /** The entry, then the functions that its replaced code calls. */
  readonly functions: readonly CoveredFunction[];
  readonly sites = new Map<Instruction, Site>();
  readonly clues: Clues = { floats: new Set(), integers: new Set(), closest: new Map() };
  private gains = new Map<Site, Obligations>();

  constructor(entry: PtxFunction, ranges: readonly NativeRange[]) {
    const own = cover(entry, ranges);
    const called = symbolsIn(own.instructions)
      .filter((symbol) => symbol.kind !== 'variable')
      .flatMap((callee) => [callee, ...referencesOf(callee).functions]);
    const whole = (fn: PtxFunction): NativeRange[] => [
      { first: 0, last: fn.statements.length - 1 },
    ];
    const callees = [...new Set(called)].filter(({ statements }) => statements.length > 0);
    this.functions = [own, ...callees.map((callee) => cover(callee, whole(callee)))];
    for (const covered of this.functions) this.addSites(covered);
  }

  watcherFor(code: FunctionCode, instruction: Instruction): Watcher | undefined {
    const site = this.sites.get(instruction);
    if (!site) return undefined;
    const probes = site.probes.map(({ obligations, attach }) => ({
      obligations,
      inspect: attach(code, this.clues),
    }));
    const see: Watcher['see'] = (warp, lanes, active) => {
      const gained = this.gains.get(site) ?? 0;
      const open = site.obligations & ~site.met & ~gained;
      let seen = Obligation.ran;
      if (active !== 0) seen |= Obligation.guardTrue;
      if (active !== lanes) seen |= Obligation.guardFalse;
      for (const { obligations, inspect } of probes) {
        if (active !== 0 && obligations & open) seen |= inspect?.(warp, active) ?? 0;
      }
      if (seen & open) this.gains.set(site, gained | (seen & open));
      return false;
    };
    return { see, isIdle: () => site.met === site.obligations };
  }

  /** Ends a run. Its gains count only once they are passed to `keep`. */
  endRun(): { gains: Gains; closest: Clues['closest'] } {
    const ended = { gains: this.gains, closest: new Map(this.clues.closest) };
    this.gains = new Map();
    this.clues.closest.clear();
    return ended;
  }

  keep(gains: Gains): void {
    for (const [site, obligations] of gains) site.met |= obligations;
  }

  private addSites({ definition, origins, instructions }: CoveredFunction): void {
    const flow = controlFlowOf(definition);
    let previous: Instruction | undefined;
    for (const instruction of instructions) {
      const startsBlock =
        !previous || flow.blockOf(previous.index) !== flow.blockOf(instruction.index);
      previous = instruction;
      const probes = probesOf(instruction, origins);
      let obligations = startsBlock ? Obligation.ran : 0;
      if (instruction.guard) obligations |= GUARD_WAYS;
      for (const probe of probes) obligations |= probe.obligations;
      if (obligations === 0) continue;
      this.sites.set(instruction, {
        instruction,
        definition,
        origins,
        probes,
        obligations,
        met: 0,
      });
    }
  }
}

function cover(definition: PtxFunction, ranges: readonly NativeRange[]): CoveredFunction {
  const instructions = valueFlowOf(definition).instructions.filter(({ index }) =>
    ranges.some((range) => contains(range, index)),
  );
  const origins = new OriginAnalysis(definition);
  return { definition, origins, deadWays: new DeadWays(definition), ranges, instructions };
}
