/** Holds the `zluda` profile against what zoc's code gave for one case. */
import { runLaunch } from '../../../emulator/machine/machine.js';
import { parseProfile } from '../../../emulator/numerics/profile.js';
import { reachOf } from '../../../emulator/ptx/layout/reach.js';
import { ptxProgram } from '../../../emulator/ptx/program.js';
import type { PtxFunction, PtxModule } from '../../../ptx/syntax/ast.js';
import { findEntry } from '../../../ptx/syntax/functions.js';
import { parsePtx } from '../../../ptx/syntax/parse.js';
import { doubtfulEventsIn } from '../../../ptx/zluda/doubtful-forms.js';
import { doubtsAbout, holdsOn } from '../../../ptx/zluda/doubts.js';
import { SpliceError } from '../../../support/errors.js';
import { parseTarget } from '../../../support/target.js';
import { columnBytes, type Case } from '../case.js';
import { digestOf } from './digest.js';

/** `doubted`: it differs, and says that it may. `refused`: it stops by name. `wrong` is a fault. */
export const OUTCOMES = ['equal', 'doubted', 'refused', 'wrong'] as const;
export type Outcome = (typeof OUTCOMES)[number];

export class ParsedCase {
  readonly module: PtxModule;
  readonly entry: PtxFunction;

  constructor(private readonly testCase: Case) {
    this.module = parsePtx(testCase.ptx, 'case.ptx');
    this.entry = findEntry(this.module, testCase.launch.kernel);
  }

  outcomeOn(processor: string, digestOfZoc: string): Outcome {
    const { module, entry } = this;
    const { launch, columns } = this.testCase;
    const target = parseTarget(processor);
    const profile = parseProfile('zluda', { target });
    try {
      const result = runLaunch(ptxProgram(module, entry.name, { profile }), launch);
      const results = columns.map((column) => columnBytes(result.allocations, column));
      if (digestOf(entry, results) === digestOfZoc) return 'equal';
      const doubts = doubtsAbout(module, [...reachOf(entry).functions], false);
      const isDoubted =
        doubts.some(holdsOn(target)) || doubtfulEventsIn(result.approximations).length > 0;
      return isDoubted ? 'doubted' : 'wrong';
    } catch (error) {
      if (error instanceof SpliceError && error.diagnostic.code === 'undefined-form')
        return 'refused';
      throw error;
    }
  }
}
