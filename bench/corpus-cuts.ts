// Usage: npx tsx bench/corpus-cuts.ts LIBRARY [ENTRIES] [SEED]
// Cuts one phase out of each of a seeded sample of a corpus's entries, and has ptxas assemble it.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { openCorpus } from '../corpus/open.js';
import { listCorpus } from '../corpus/report/listing.js';
import type { PtxModule } from '../ptx/syntax/ast.js';
import { entriesOf, findEntry } from '../ptx/syntax/functions.js';
import { parsePtx } from '../ptx/syntax/parse.js';
import { decodePtx } from '../ptx/syntax/read.js';
import { findCudaTool } from '../scripts/cuda-tools.js';
import { cutEdits } from '../splicer/cut/cut-edits.js';
import { planCuts } from '../splicer/cut/cut.js';
import { applyEdits } from '../splicer/edits.js';
import { analyseKernel } from '../splicer/kernel.js';
import { messageOf } from '../support/errors.js';
import { Random } from '../support/random.js';
import { withTemporaryFolder } from '../support/temporary-folder.js';

const [library, count = '200', seed = '1'] = process.argv.slice(2);
const ptxas = findCudaTool('ptxas');
if (!library || !ptxas) {
  console.error('Usage: npx tsx bench/corpus-cuts.ts LIBRARY [ENTRIES] [SEED]. It needs ptxas.');
  process.exit(2);
}
const random = new Random(Number(seed));

/** The other entries are dropped, because ptxas would take minutes over a whole module. */
function cutOnePhase(module: PtxModule, name: string): string {
  const entry = findEntry(module, name);
  const kernel = analyseKernel(module, entry);
  const cuts = planCuts(kernel, [{ callee: 'native_phase', range: random.pick(kernel.phases) }]);
  const others = entriesOf(module)
    .filter((other) => other !== entry)
    .map(({ start, end }) => ({ start, end, text: '' }));
  return applyEdits(module.text, [...cutEdits(module, cuts, []), ...others]);
}

const candidates = (await listCorpus(library)).entries.filter(({ mma }) => mma > 0);
const sample = candidates
  .map((entry) => ({ ...entry, order: random.uint32() }))
  .sort((first, second) => first.order - second.order)
  .slice(0, Number(count));

let accepted = 0;
await withTemporaryFolder(async (folder) => {
  const file = path.join(folder, 'spliced.ptx');
  for (const stored of await openCorpus(library)) {
    const entries = sample.filter(({ module }) => module === stored.name);
    if (entries.length === 0) continue;
    const module = parsePtx(decodePtx(await stored.read()), stored.file);
    for (const { name } of entries) {
      try {
        fs.writeFileSync(file, cutOnePhase(module, name));
        await execa(ptxas, [`-arch=${module.targets[0]}`, '-O0', '-c', file, '-o', `${file}.o`]);
        accepted++;
      } catch (error) {
        console.error(`${stored.name} ${name}: ${messageOf(error)}`);
      }
    }
  }
});
console.log(
  `ptxas accepts ${accepted} of ${sample.length} cuts; ${candidates.length} entries have mma`,
);
process.exitCode = accepted === sample.length ? 0 : 1;
