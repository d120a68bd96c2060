/**
 * Compares the gfx emulator with the host on seeded random C programs. Each program runs on every
 * processor named; optimisation levels and wave sizes take turns from batch to batch.
 *
 *   npx tsx scripts/random-programs.ts --count 2000
 *
 * With LLVM 22.1.8 and `--batch 20`, 14 of those programs give other bytes than on the host. In ten
 * the fault can be read in the machine code, and for four tinygrad's emulator gives the same wrong
 * value as ours. LLVM goes wrong in these ways, beside four that the generator avoids and names:
 * - On gfx11, a uniform 16-bit value can be lost on its way into a vector or across a branch.
 * - Inserting into a vector of two 64-bit values at a uniform index can change both or neither.
 * - An f16 -0 inserted into a vector can become +0, and one path of a `switch` lost a constant.
 */
import fs from 'node:fs';
import { parseArgs } from 'node:util';
import { messageOf } from '../support/errors.js';
import { withTemporaryFolder } from '../support/temporary-folder.js';
import {
  Batch,
  describeConfiguration,
  type Configuration,
  type Outcome,
} from './random-programs/batch.js';

const { values: options } = parseArgs({
  options: {
    first: { type: 'string', default: '0' },
    count: { type: 'string', default: '100' },
    batch: { type: 'string', default: '10' },
    processors: { type: 'string', default: 'gfx1100,gfx1201' },
    levels: { type: 'string', default: 'O0,O1,O2,O3,Os' },
    waves: { type: 'string', default: '32,64' },
    /** A folder in which the last batch's source and code objects stay. */
    keep: { type: 'string' },
  },
});

interface Tally {
  equal: number;
  different: number;
  notCompiled: number;
  instructions: number;
}

const tallies = new Map<string, Tally>();

function configurationsFor(turn: number): Configuration[] {
  const levels = options.levels.split(',');
  const waves = options.waves.split(',').map(Number) as Configuration['waveSize'][];
  return options.processors.split(',').map((processor, index) => ({
    processor,
    optimisation: levels[(turn + 2 * index) % levels.length],
    waveSize: waves[(Math.floor(turn / levels.length) + index) % waves.length],
  }));
}

function tallyOf(configuration: Configuration): Tally {
  const name = describeConfiguration(configuration);
  const tally = tallies.get(name) ?? { equal: 0, different: 0, notCompiled: 0, instructions: 0 };
  tallies.set(name, tally);
  return tally;
}

function record(configuration: Configuration, { seed, instructions, problem }: Outcome): void {
  const tally = tallyOf(configuration);
  tally.instructions += instructions;
  tally[problem ? 'different' : 'equal']++;
  if (problem) console.log(`seed ${seed}, ${describeConfiguration(configuration)}: ${problem}`);
}

/** If LLVM crashes on a batch, its programs are compiled one by one. */
async function check(
  folder: string,
  seeds: number[],
  configurations: Configuration[],
): Promise<void> {
  const batch = await Batch.create(folder, seeds);
  const crashed: Configuration[] = [];
  for (const configuration of configurations) {
    const object = await batch.compile(configuration).catch(messageOf);
    if (typeof object !== 'string') {
      for (const outcome of batch.compare(object)) record(configuration, outcome);
    } else if (seeds.length > 1) {
      crashed.push(configuration);
    } else {
      tallyOf(configuration).notCompiled++;
      const reason = object.split('\n').slice(0, 2).join(' ');
      console.log(`seed ${seeds[0]}, ${describeConfiguration(configuration)}: ${reason}`);
    }
  }
  if (crashed.length === 0) return;
  for (const seed of seeds) await check(folder, [seed], crashed);
}

const first = Number(options.first);
const end = first + Number(options.count);
const batchSize = Number(options.batch);

for (let start = first; start < end; start += batchSize) {
  const seeds = Array.from(
    { length: Math.min(batchSize, end - start) },
    (_, index) => start + index,
  );
  const run = (folder: string): Promise<void> =>
    check(folder, seeds, configurationsFor(Math.floor(start / batchSize)));
  if (options.keep) fs.mkdirSync(options.keep, { recursive: true });
  await (options.keep ? run(options.keep) : withTemporaryFolder(run));
}
console.table(Object.fromEntries([...tallies].sort()));
process.exitCode = [...tallies.values()].some(
  ({ different, equal }) => different > 0 || equal === 0,
)
  ? 1
  : 0;
