// Usage: npx tsx scripts/check-translated-forms.ts [FAMILY...] [--target NAME] [--only REGEX]
// Translates every conformance case, and prints those whose result is not the PTX emulator's.
import { parseArgs } from 'node:util';
import { parseTarget } from '../support/target.js';
import { casesOf, FAMILIES } from './conformance/families.js';
import { blackwellCases } from './translation/blackwell-forms.js';
import { checkForms } from './translation/forms.js';

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    target: { type: 'string', default: 'gfx1201' },
    only: { type: 'string', default: '' },
  },
});

for (const family of positionals.length > 0 ? positionals : [...FAMILIES, 'blackwell']) {
  const all = family === 'blackwell' ? blackwellCases() : [...casesOf(family)];
  const cases = all.filter(({ name }) => new RegExp(values.only).test(name));
  const counts = { equal: 0, different: 0, broken: 0, refused: 0, undefined: 0 };
  for (const { name, kind, reason } of await checkForms(cases, parseTarget(values.target))) {
    counts[kind]++;
    if (kind !== 'equal' && kind !== 'undefined') console.log(`${kind} ${name}: ${reason}`);
  }
  console.log(
    `== ${family}: ${Object.entries(counts)
      .map(([kind, count]) => `${count} ${kind}`)
      .join(', ')}`,
  );
  if (counts.different + counts.broken > 0) process.exitCode = 1;
}
