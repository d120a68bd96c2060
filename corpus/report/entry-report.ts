import { findFeeds, type Feed } from '../../ptx/analysis/feeds.js';
import { loopsAround } from '../../ptx/analysis/loops.js';
import type { Mma, MmaForm } from '../../ptx/instruction/mma.js';
import { findParameterUse, type ParameterUse } from '../../ptx/analysis/parameter-fields.js';
import { findPhases } from '../../ptx/analysis/phases.js';
import type { MatrixShape } from '../../ptx/instruction/modifiers.js';
import {
  portabilityOf,
  portVerdictOf,
  type Portability,
  type PortVerdict,
} from '../../ptx/zluda/matrix-forms.js';
import { referencesOf } from '../../ptx/analysis/references.js';
import { demangle } from '../demangle.js';
import type { ModuleHashes } from '../hashes.js';
import type { EntryModule } from '../lookup.js';
import type { LineRange, PtxFunction } from '../../ptx/syntax/ast.js';
import { instructionMix, type InstructionMix } from './instruction-mix.js';

export interface Named {
  readonly name: string;
  /** Only for a C++ name, and only if LLVM is installed. */
  readonly demangled?: string;
}

export interface FormReport extends PortVerdict {
  readonly instruction: string;
  readonly count: number;
}

export interface PhaseReport extends LineRange, MatrixShape {
  readonly number: number;
  readonly instructions: readonly string[];
  readonly count: number;
  readonly chains: number;
  readonly isGrid: boolean;
  readonly portability: Portability;
  readonly fedBy: readonly Omit<Feed, 'to'>[];
  /** What lies between the phase before, or the entry's start, and this one. */
  readonly before: InstructionMix;
  /** What lies among its own mma. */
  readonly within: InstructionMix;
  /** Outermost first. */
  readonly loops: readonly LineRange[];
}

export interface SharedArray extends Named {
  /** Null if the launch sets it. */
  readonly bytes: number | null;
  readonly alignment: number;
}

export interface EntryReport {
  readonly module: ModuleHashes & { readonly file: string; readonly targets: readonly string[] };
  readonly entry: Named & LineRange;
  readonly directives: Readonly<Record<string, readonly number[]>>;
  readonly parameters: ParameterUse;
  readonly shared: readonly SharedArray[];
  /** Their mma belong to no phase of this entry. */
  readonly callees: readonly Named[];
  readonly forms: readonly FormReport[];
  readonly phases: readonly PhaseReport[];
  /** What follows the last phase; with no phases, the whole entry. */
  readonly after: InstructionMix;
}

export async function reportEntry({ module, entry, hashes }: EntryModule): Promise<EntryReport> {
  const { variables, functions } = referencesOf(entry);
  const shared = variables.filter(({ space }) => space === 'shared');
  const readable = await demangle([entry, ...shared, ...functions].map(({ name }) => name));
  const named = ({ name }: Named): Named => ({ name, demangled: readable.get(name) });
  return {
    module: { file: module.file, targets: module.targets, ...hashes },
    entry: { ...named(entry), ...linesOf(entry) },
    directives: Object.fromEntries(entry.directives.map(({ name, values }) => [name, values])),
    parameters: findParameterUse(entry),
    shared: shared.map((array) => ({
      ...named(array),
      bytes: array.size || null,
      alignment: array.alignment,
    })),
    callees: functions.map(named),
    ...reportPhases(entry),
  };
}

function reportPhases(entry: PtxFunction): Pick<EntryReport, 'forms' | 'phases' | 'after'> {
  const phases = findPhases(entry);
  const feeds = findFeeds(entry, phases);
  const { statements } = entry;

  const reports = phases.map((phase, index): PhaseReport => {
    const forms = formsOf(phase.mmas);
    const own = new Set(phase.mmas.map(({ statement }) => statement.index));
    const spanned = statements.slice(phase.first, phase.last);
    return {
      number: phase.number,
      ...linesOf(phase),
      instructions: forms.map(({ mnemonic }) => mnemonic),
      count: phase.mmas.length,
      ...phase.shape,
      chains: phase.chains.length,
      isGrid: phase.isGrid,
      portability: portabilityOf(forms) ?? 'none',
      fedBy: feeds
        .filter(({ to }) => to === phase.number)
        .map(({ from, operand, through }) => ({ from, operand, through })),
      before: instructionMix(statements.slice(index ? phases[index - 1].last + 1 : 0, phase.first)),
      within: instructionMix(spanned.filter((statement) => !own.has(statement.index))),
      loops: loopsAround(entry, phase.first).map(linesOf),
    };
  });
  return {
    forms: reportForms(phases.flatMap(({ mmas }) => mmas)),
    phases: reports,
    after: instructionMix(statements.slice((phases.at(-1)?.last ?? -1) + 1)),
  };
}

function reportForms(mmas: readonly Mma[]): FormReport[] {
  return formsOf(mmas).map((form) => ({
    instruction: form.mnemonic,
    count: mmas.filter((mma) => mma.form === form).length,
    ...portVerdictOf(form),
  }));
}

export function formsOf(mmas: readonly Mma[]): MmaForm[] {
  return [...new Set(mmas.map(({ form }) => form))];
}

export function linesOf({ firstLine, lastLine }: LineRange): LineRange {
  return { firstLine, lastLine };
}
