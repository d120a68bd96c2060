// Usage: npx tsx bench/corpus.ts LIBRARY
// Times extraction and parsing against cuobjdump, and checks their results on the way.
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { livenessOf } from '../ptx/analysis/liveness.js';
import { mmaOf } from '../ptx/instruction/mma.js';
import { findPhases } from '../ptx/analysis/phases.js';
import { extractLibrary } from '../corpus/extract.js';
import { entriesOf } from '../ptx/syntax/functions.js';
import { parsePtx } from '../ptx/syntax/parse.js';
import { readPtxFile } from '../ptx/syntax/read.js';
import { findCudaTool } from '../scripts/cuda-tools.js';
import { sha256 } from '../support/cache.js';
import { withTemporaryFolder } from '../support/temporary-folder.js';
import { uncoveredCode } from './corpus-coverage.js';

const REPEATS = 3;
const STAND_IN = new URL('../corpus/modules/swin-enc5.ptx', import.meta.url);

async function bestSeconds(run: (repeat: number) => unknown): Promise<number> {
  let best = Infinity;
  for (let repeat = 0; repeat < REPEATS; repeat++) {
    const start = performance.now();
    await run(repeat);
    best = Math.min(best, (performance.now() - start) / 1000);
  }
  return best;
}

function ptxFilesIn(folder: string): string[] {
  const names = fs.readdirSync(folder).filter((name) => name.endsWith('.ptx'));
  return names.map((name) => path.join(folder, name));
}

function digestsOf(folder: string): string[] {
  return ptxFilesIn(folder)
    .map((file) => sha256(fs.readFileSync(file)))
    .sort();
}

function parseAndCheck(file: string): { seconds: number; entries: number; mma: number } {
  const start = performance.now();
  const module = readPtxFile(file);
  const seconds = (performance.now() - start) / 1000;
  assert.deepEqual(uncoveredCode(module), [], file);
  const mma = module.functions.flatMap(({ statements }) => statements.filter(mmaOf)).length;
  return { seconds, entries: entriesOf(module).length, mma };
}

async function benchLibrary(library: string, cuobjdump: string, scratch: string): Promise<void> {
  const folder = (name: string): string => {
    fs.mkdirSync(path.join(scratch, name), { recursive: true });
    return path.join(scratch, name);
  };
  const baseline = await bestSeconds((repeat) =>
    execa(cuobjdump, ['-xptx', 'all', library], { cwd: folder(`theirs-${repeat}`) }),
  );
  const extraction = await bestSeconds((repeat) =>
    extractLibrary(library, folder(`ours-${repeat}`)),
  );
  assert.deepEqual(digestsOf(folder('ours-0')), digestsOf(folder('theirs-0')));

  const files = ptxFilesIn(folder('ours-0'));
  const parsed = files.map(parseAndCheck);
  const total = (key: keyof (typeof parsed)[number]): number =>
    parsed.reduce((sum, module) => sum + module[key], 0);
  const megabytes = files.reduce((sum, file) => sum + fs.statSync(file).size, 0) / 1e6;
  const against = (seconds: number): string =>
    `${seconds.toFixed(2)} s, ${(seconds / baseline).toFixed(1)}x cuobjdump`;

  console.log(`${files.length} modules, ${megabytes.toFixed(0)} MB, the same bytes as cuobjdump's`);
  console.log(`${total('entries')} entries, ${total('mma')} mma, all code covered by spans`);
  console.log(`cuobjdump    ${baseline.toFixed(2)} s`);
  console.log(`extraction   ${against(extraction)}`);
  console.log(`full parse   ${against(total('seconds'))}`);
  console.log(`peak memory  ${(process.resourceUsage().maxRSS / 1024).toFixed(0)} MiB`);
}

/** One entry that runs the stand-in's body several times, each in a scope of its own. */
function repeatedStandIn(bytes: number): string {
  const text = fs.readFileSync(STAND_IN, 'utf8');
  const [{ header }] = entriesOf(parsePtx(text, 'stand-in'));
  const body = text.slice(header.end).replaceAll('ret;', '');
  return `${text.slice(0, header.end)}{${body.repeat(Math.round(bytes / body.length))}}`;
}

async function benchGrowth(): Promise<void> {
  for (const text of [1e6, 1e7].map(repeatedStandIn)) {
    const parsing = await bestSeconds(() => parsePtx(text, 'repeated'));
    const analysing = await bestSeconds(() => {
      const [entry] = entriesOf(parsePtx(text, 'repeated'));
      livenessOf(entry).before(findPhases(entry)[0].first);
    });
    const rate = (seconds: number): string => `${((seconds * 1e9) / text.length).toFixed(0)} ms/MB`;
    const size = `${(text.length / 1e6).toFixed(1)} MB`;
    console.log(
      `${size} entry: parse ${rate(parsing)}; with phases and liveness ${rate(analysing)}`,
    );
  }
}

const library = process.argv.at(2);
const cuobjdump = findCudaTool('cuobjdump');
if (!library || !cuobjdump) {
  console.error('Usage: npx tsx bench/corpus.ts LIBRARY. It needs cuobjdump: npm run setup:cuda.');
  process.exit(2);
}
await withTemporaryFolder((scratch) => benchLibrary(path.resolve(library), cuobjdump, scratch));
await benchGrowth();
