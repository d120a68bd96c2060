import type { ListedEntry, Listing } from '../../corpus/report/listing.js';
import { formatLines } from '../../splicer/kernel.js';
import { readableName } from './format-entry.js';
import { counted, shortMnemonic, table } from '../terminal/layout.js';

/** The totals are those of the whole corpus, whichever entries are shown. */
export function formatListing(listing: Listing, shown: readonly ListedEntry[]): string[] {
  const { modules, entries } = listing;
  const mma = entries.reduce((sum, entry) => sum + entry.mma, 0);
  const totals = [
    counted(modules.length, 'module'),
    counted(entries.length, 'entry', 'entries'),
    counted(mma, 'mma', 'mma'),
  ];
  if (listing.problems.length > 0)
    totals.push(`${counted(listing.problems.length, 'module')} unreadable`);
  const part =
    shown.length < entries.length ? `; ${shown.length.toLocaleString('en-US')} shown` : '';
  const rows = table<ListedEntry>(
    [
      { title: 'module', cell: ({ module }) => module },
      { title: 'lines', cell: formatLines },
      { title: 'mma', cell: (entry) => entry.mma },
      { title: 'in loops', cell: ({ mmaInLoops }) => mmaInLoops || '' },
      { title: 'multiply-adds', cell: ({ multiplyAdds }) => multiplyAdds || '' },
      { title: 'instruction', cell: describeInstructions },
      { title: 'port', cell: ({ portability }) => portability ?? '' },
      { title: 'entry', cell: readableName },
    ],
    shown,
  );
  return [...rows, ...(rows.length > 0 ? [''] : []), totals.join(', ') + part];
}

function describeInstructions({ instructions }: ListedEntry): string {
  const [first = '', ...others] = instructions;
  return shortMnemonic(first) + (others.length > 0 ? ` +${others.length}` : '');
}
