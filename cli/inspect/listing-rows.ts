/** The rows of `corpus list`: entries with their executed work, and templates in place of instances. */
import { templateOf } from '../../corpus/demangle.js';
import type { ListedEntry } from '../../corpus/report/listing.js';
import type { ExecutedWork } from '../../oracle/capture/executed-work.js';
import { remembered } from '../../support/lazy.js';

export interface EntryRow extends ListedEntry {
  /** In a capture that launched it. */
  readonly executed?: ExecutedWork;
}

export interface TemplateRow {
  /** Without arguments. A kernel that is no template stands alone, under its own name. */
  readonly template: string;
  /** The symbols of its instances. */
  readonly instances: readonly string[];
  /** Of the instance that has most. */
  readonly multiplyAdds: number;
  readonly instructions: readonly string[];
  /** Of all instances together. */
  readonly executed?: ExecutedWork;
}

type Row = EntryRow | TemplateRow;

/** Most executed work first, then most launches, then most matrix statements. Equal rows keep their order. */
export function rankRows<T extends Row>(rows: readonly T[]): T[] {
  const by = (measure: (row: Row) => number, first: Row, second: Row): number =>
    measure(second) - measure(first);
  return rows.toSorted(
    (first, second) =>
      by((row) => row.executed?.multiplyAdds ?? 0, first, second) ||
      by((row) => row.executed?.launches ?? 0, first, second) ||
      by((row) => row.multiplyAdds, first, second),
  );
}

export function groupByTemplate(entries: readonly EntryRow[]): TemplateRow[] {
  const groups = new Map<string, EntryRow[]>();
  for (const entry of entries) {
    const template = entry.demangled === undefined ? entry.name : templateOf(entry.demangled);
    remembered(groups, template, () => []).push(entry);
  }
  return [...groups].map(([template, members]) => {
    // A library has an instance once for each architecture.
    const instances = new Map(members.map(({ name, executed }) => [name, executed]));
    return {
      template,
      instances: [...instances.keys()],
      multiplyAdds: members.reduce((most, each) => Math.max(most, each.multiplyAdds), 0),
      instructions: [...new Set(members.flatMap(({ instructions }) => instructions))],
      executed: totalOf([...instances.values()].filter((work) => work !== undefined)),
    };
  });
}

function totalOf(works: readonly ExecutedWork[]): ExecutedWork | undefined {
  if (works.length === 0) return undefined;
  const known = works.flatMap(({ multiplyAdds }) => multiplyAdds ?? []);
  return {
    launches: works.reduce((sum, { launches }) => sum + launches, 0),
    multiplyAdds: known.length > 0 ? known.reduce((sum, each) => sum + each) : null,
  };
}
