import { badInput } from '../../support/errors.js';
import type { PtxFunction, PtxModule } from './ast.js';

const MAX_NAMES_SHOWN = 5;

/** The kernels that a module defines. */
export function entriesOf(module: PtxModule): PtxFunction[] {
  return module.functions.filter(({ kind, body }) => kind === 'entry' && body);
}

export function findEntry(module: PtxModule, name: string): PtxFunction {
  const entries = entriesOf(module);
  const entry = entries.find((candidate) => candidate.name === name);
  if (entry) return entry;
  throw badInput('entry-not-found', `no entry is named ${name}`, {
    location: { file: module.file },
    hint: entries.length
      ? `Its entries: ${listSome(entries.map((candidate) => candidate.name))}.`
      : 'The module defines no entry.',
  });
}

export function listSome(names: readonly string[]): string {
  const shown = names.slice(0, MAX_NAMES_SHOWN).join(', ');
  const hidden = names.length - MAX_NAMES_SHOWN;
  return hidden > 0 ? `${shown} and ${hidden} more` : shown;
}
