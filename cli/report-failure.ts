import { asSpliceError, type ExitStatus } from '../support/errors.js';
import { formatDiagnostic } from './terminal/diagnostic.js';
import { printJson } from './terminal/json.js';

/** Prints why a command could not go on, and returns the status to end with. */
export function reportFailure(error: unknown, args: readonly string[]): ExitStatus {
  const { status, diagnostic } = asSpliceError(error);
  if (args.includes('--json')) printJson({ status, error: diagnostic });
  console.error(formatDiagnostic(diagnostic, 'error'));
  return status;
}
