import type { Listing } from '../../corpus/report/listing.js';
import { formatLines } from '../../splicer/kernel.js';
import { withCommas } from '../../support/number-text.js';
import { readableName } from './format-entry.js';
import type { EntryRow, TemplateRow } from './listing-rows.js';
import { counted, shortMnemonic, table, type Column } from '../terminal/layout.js';

const WORK_COLUMNS: readonly Column<EntryRow | TemplateRow>[] = [
  { title: 'multiply-adds', cell: ({ multiplyAdds }) => multiplyAdds || '' },
  { title: 'launches', cell: ({ executed }) => executed?.launches ?? '' },
  { title: 'executed', cell: ({ executed }) => (executed ? (executed.multiplyAdds ?? '?') : '') },
  { title: 'instruction', cell: describeInstructions },
];

export function formatEntries(listing: Listing, shown: readonly EntryRow[]): string[] {
  const rows = table<EntryRow>(
    [
      { title: 'module', cell: ({ module }) => module },
      { title: 'lines', cell: formatLines },
      { title: 'mma', cell: (entry) => entry.mma },
      { title: 'in loops', cell: ({ mmaInLoops }) => mmaInLoops || '' },
      ...WORK_COLUMNS,
      { title: 'port', cell: ({ portability }) => portability ?? '' },
      { title: 'entry', cell: readableName },
    ],
    shown,
  );
  const part = shown.length < listing.entries.length ? `; ${withCommas(shown.length)} shown` : '';
  return withTotals(rows, listing, part);
}

export function formatTemplates(listing: Listing, shown: readonly TemplateRow[]): string[] {
  const rows = table<TemplateRow>(
    [
      { title: 'instances', cell: ({ instances }) => instances.length },
      ...WORK_COLUMNS,
      { title: 'kernel', cell: ({ template }) => template },
    ],
    shown,
  );
  return withTotals(rows, listing, `; ${counted(shown.length, 'group')} shown`);
}

/** The totals are those of the whole corpus, whichever entries are shown. */
function withTotals(rows: readonly string[], listing: Listing, ending: string): string[] {
  const { modules, entries, problems } = listing;
  const mma = entries.reduce((sum, entry) => sum + entry.mma, 0);
  const totals = [
    counted(modules.length, 'module'),
    counted(entries.length, 'entry', 'entries'),
    counted(mma, 'mma', 'mma'),
  ];
  if (problems.length > 0) totals.push(`${counted(problems.length, 'module')} unreadable`);
  return [...rows, ...(rows.length > 0 ? [''] : []), totals.join(', ') + ending];
}

function describeInstructions({ instructions }: EntryRow | TemplateRow): string {
  const [first = '', ...others] = instructions;
  return shortMnemonic(first) + (others.length > 0 ? ` +${others.length}` : '');
}
