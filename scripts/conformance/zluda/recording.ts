/**
 * What zoc's machine code gave for each case on the gfx emulator, as one line of text for each:
 * the case's fingerprint, a digest for each processor or `-`, and its name. It holds no ZLUDA code.
 */
import { readInput, writeOutput } from '../../../support/files.js';

export const PROCESSORS = ['gfx1100', 'gfx1201'] as const;

/** Relative to the repository's root, where npm runs scripts and tests. */
const FOLDER = 'test/emulator/ptx/conformance/zluda';
const NOT_COMPILED = '-';

export interface RecordedCase {
  readonly fingerprint: string;
  /** In the order of `PROCESSORS`. Undefined where zoc gave no code that ran. */
  readonly digests: readonly (string | undefined)[];
}

/** By name. A case that ran for no processor is left out. */
export type ZludaRecording = ReadonlyMap<string, RecordedCase>;

export function writeZludaRecording(family: string, recording: ZludaRecording): void {
  const lines = [...recording].map(([name, { fingerprint, digests }]) =>
    [fingerprint, ...digests.map((digest) => digest ?? NOT_COMPILED), `${name}\n`].join(' '),
  );
  writeOutput(`${FOLDER}/${family}.txt`, lines.join(''));
}

export function readZludaRecording(family: string): ZludaRecording {
  const lines = Buffer.from(readInput(`${FOLDER}/${family}.txt`))
    .toString()
    .split('\n');
  return new Map(
    lines.filter(Boolean).map((line) => {
      const [fingerprint, ...rest] = line.split(' ');
      const digests = rest
        .splice(0, PROCESSORS.length)
        .map((digest) => (digest === NOT_COMPILED ? undefined : digest));
      return [rest.join(' '), { fingerprint, digests }];
    }),
  );
}
