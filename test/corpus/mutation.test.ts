import fs from 'node:fs';
import { expect, it } from 'vitest';
import { uncoveredCode } from '../../bench/corpus-coverage.js';
import { livenessOf } from '../../ptx/analysis/liveness.js';
import { hashModule } from '../../corpus/hashes.js';
import { modulesOfLibrary } from '../../corpus/library.js';
import { reportEntry } from '../../corpus/report/entry-report.js';
import { entriesOf } from '../../ptx/syntax/functions.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import { scanEntryNames } from '../../ptx/syntax/scan-entries.js';
import { SpliceError } from '../../support/errors.js';
import { Random } from '../../support/random.js';
import { cubin, elf, entry, fatbin, pe } from './fatbins.js';
import { kernelText, mma, SYNTAX_SAMPLE } from '../ptx/helpers.js';

const ROUNDS = 3000;

/** Each seed must pass or be refused as bad input in a named file, and both must be common. */
async function survive(attempt: (random: Random) => Promise<void>): Promise<void> {
  let refused = 0;
  for (let seed = 0; seed < ROUNDS; seed++) {
    try {
      await attempt(new Random(seed));
    } catch (error) {
      const isExplained =
        error instanceof SpliceError && error.status === 2 && error.diagnostic.location;
      if (!isExplained) throw new Error(`seed ${seed}`, { cause: error });
      refused++;
    }
  }
  expect(Math.min(refused, ROUNDS - refused)).toBeGreaterThan(ROUNDS / 20);
}

it('mutated PTX is refused, or is parsed in full and analysed', async () => {
  const loop = `top: ${mma(10, 2, 4, 10)} mov.b64 {%r2, %r3}, %rd1; ${mma(12, 2, 4, 10)} @%p1 bra top;`;
  const samples = [fs.readFileSync(SYNTAX_SAMPLE, 'utf8'), kernelText(loop)].map((text) =>
    text.match(/[%.]?[\w$]+|[^]/g)!,
  );
  await survive(async (random) => {
    const tokens = [...random.pick(samples)];
    for (let edits = random.integer(1, 2); edits > 0; edits--) {
      const removed = random.pick([0, 1, 1, 1, 2, 6, 30, Infinity]);
      const stray = String.fromCharCode(random.integer(0, 300));
      const added = random.pick(['', '', stray, random.pick(tokens) ?? '']);
      tokens.splice(random.integer(0, tokens.length), removed, added);
    }
    const text = tokens.join('');
    const scanned = scanEntryNames(text);
    const module = parsePtx(text, 'mutant.ptx');
    expect(uncoveredCode(module)).toEqual([]);
    expect(scanned).toEqual(entriesOf(module).map(({ name }) => name));
    for (const entry of entriesOf(module)) {
      livenessOf(entry).before(0);
      await reportEntry({ module, entry, name: '', hashes: hashModule(Buffer.from(text)) });
    }
  });
});

it('a mutated library is refused, or gives text of bounded size', async () => {
  const text = kernelText('ret;\n'.repeat(20));
  const containers = [
    fatbin(entry(text, { compression: 'lz4' }), cubin(89)),
    fatbin(entry(text, { compression: 'zstd' }), entry(text)),
  ];
  const samples = [elf(...containers), pe(...containers), Buffer.concat(containers)];
  await survive(async (random) => {
    let bytes = Buffer.from(random.pick(samples));
    for (let edits = random.integer(1, 4); edits > 0; edits--) {
      const start = random.integer(0, bytes.length - 1);
      const end = Math.min(bytes.length, start + random.pick([1, 1, 1, 4, 40]));
      bytes.fill(random.pick([0, 255, random.integer(0, 255)]), start, end);
    }
    if (random.chance(0.1)) bytes = bytes.subarray(0, random.integer(0, bytes.length));
    for (const module of modulesOfLibrary(bytes, 'mutant.so') ?? []) {
      expect((await module.read()).length).toBeLessThan(2 ** 17);
    }
  });
});
