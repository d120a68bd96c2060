/** Turns what clang prints into diagnostics. */
import {
  badInput,
  headline,
  type Diagnostic,
  type SourceLocation,
  type SpliceError,
} from '../../support/errors.js';

/**
 * The warnings that mean undefined behaviour. Such code may match here and give other bits once
 * ZLUDA has optimised it again, so it is not built.
 */
const UNDEFINED_BEHAVIOUR = [
  'array-bounds',
  'dangling',
  'division-by-zero',
  'fortify-source',
  'infinite-recursion',
  'integer-overflow',
  'invalid-noreturn',
  'null-dereference',
  'return-type',
  'shift-count-negative',
  'shift-count-overflow',
  'uninitialized',
  'unsequenced',
];

export const WARNING_OPTIONS = [
  ...UNDEFINED_BEHAVIOUR.map((name) => `-Werror=${name}`),
  // These two belong to `uninitialized`, but the callee may never read what it is given.
  '-Wno-uninitialized-const-reference',
  '-Wno-uninitialized-const-pointer',
  '-Wno-unknown-warning-option',
];

const MESSAGE = /^(?:(.+?):(\d+):(\d+): |clang\S*: )?(warning|(?:fatal )?error): (.*)$/gm;

interface Message {
  readonly isWarning: boolean;
  readonly message: string;
  readonly location: SourceLocation;
}

function messagesIn(output: string, source: string): Message[] {
  return [...output.matchAll(MESSAGE)].map(([, file, line, column, severity, message]) => ({
    isWarning: severity === 'warning',
    message,
    location: file ? { file, line: Number(line), column: Number(column) } : { file: source },
  }));
}

/** Each once, though clang repeats it for every instance of a template. */
export function compileWarnings(output: string, source: string): Diagnostic[] {
  const warnings = messagesIn(output, source)
    .filter(({ isWarning }) => isWarning)
    .map(({ message, location }) => ({ code: 'native-warning', message, location }));
  return [...new Map(warnings.map((warning) => [headline(warning), warning])).values()];
}

export function compileError(output: string, source: string): SpliceError {
  const first = messagesIn(output, source).find(({ isWarning }) => !isWarning);
  return badInput('native-compile-failed', first?.message ?? 'clang failed', {
    location: first?.location ?? { file: source },
    hint: `clang said:\n${output.trim()}`,
  });
}
