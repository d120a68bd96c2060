/** A place in a file. Lines and columns count from 1. */
export interface SourceLocation {
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
  /** The offending line or instruction, shown under the message. */
  readonly text?: string;
}

export const ExitStatus = {
  done: 0,
  /** A mismatch, or a fault in the kernel. */
  failed: 1,
  badInput: 2,
  cannotRun: 3,
  /** Nothing differs, but something went unchecked that the user did not choose. */
  inconclusive: 4,
} as const;
export type ExitStatus = (typeof ExitStatus)[keyof typeof ExitStatus];

export interface DiagnosticDetails {
  readonly location?: SourceLocation;
  /** Further places involved, such as the other access of a race. */
  readonly related?: readonly SourceLocation[];
  /** What to do next. */
  readonly hint?: string;
}

/** A problem as plain data, so that the terminal, JSON and worker messages all carry the same. */
export interface Diagnostic extends DiagnosticDetails {
  /** Stable and kebab-case: scripts may rely on it. */
  readonly code: string;
  readonly message: string;
}

/** A failure that splice expects and explains. Anything else thrown is a bug in splice. */
export class SpliceError extends Error {
  constructor(
    readonly status: ExitStatus,
    readonly diagnostic: Diagnostic,
  ) {
    super(headline(diagnostic));
    this.name = 'SpliceError';
  }
}

export function badInput(code: string, message: string, details?: DiagnosticDetails): SpliceError {
  return new SpliceError(ExitStatus.badInput, { code, message, ...details });
}

/** A tool is missing, or an instruction is not modelled. */
export function cannotRun(code: string, message: string, details?: DiagnosticDetails): SpliceError {
  return new SpliceError(ExitStatus.cannotRun, { code, message, ...details });
}

/** The emulated kernel did something after which it cannot go on. */
export function kernelFault(
  code: string,
  message: string,
  details?: DiagnosticDetails,
): SpliceError {
  return new SpliceError(ExitStatus.failed, { code, message, ...details });
}

/** What V8 says when it cannot have the memory that it asks for. */
const NO_MEMORY = /allocation failed|could not allocate|unable to grow|out of memory/i;

/** Anything that splice did not expect means that it could not run, and is never a verdict. */
export function asSpliceError(error: unknown): SpliceError {
  if (error instanceof SpliceError) return error;
  const message = messageOf(error);
  if (NO_MEMORY.test(message)) return cannotRun('out-of-memory', `out of memory: ${message}`);
  if (error instanceof Error && 'syscall' in error) return cannotRun('system-error', message);
  const stack = process.env.SPLICE_DEBUG && error instanceof Error ? error.stack : undefined;
  return cannotRun('internal-error', `an unexpected error: ${message}`, {
    hint: stack ?? 'It is a bug in splice or in a recipe. SPLICE_DEBUG=1 shows where it arose.',
  });
}

export function formatLocation({ file, line, column }: SourceLocation): string {
  return [file, line, column].filter((part) => part !== undefined).join(':');
}

/** `file:line:column: message`, the form that editors and CI logs link. */
export function headline({ location, message }: Diagnostic): string {
  return location ? `${formatLocation(location)}: ${message}` : message;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
