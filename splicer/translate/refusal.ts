import type { PtxModule, Statement } from '../../ptx/syntax/ast.js';
import { locationOf } from '../../ptx/syntax/location.js';
import { cannotRun, type SpliceError } from '../../support/errors.js';

export const NOT_TRANSLATED = 'not-translated';

/** The translator never guesses: what it has no faithful code for stops it, at that line. */
export function refusal(module: PtxModule, statement: Statement, cause?: string): SpliceError {
  const subject = statement.kind === 'instruction' ? statement.mnemonic : 'this statement';
  return cannotRun(NOT_TRANSLATED, `${subject} cannot be translated${cause ? `: ${cause}` : ''}`, {
    location: locationOf(module, statement),
    hint: 'Port a range that leaves it out, with --phase or --lines.',
  });
}
