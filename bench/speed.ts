/** `npm run bench`: prints the table of docs/figures.md. */
import os from 'node:os';
import path from 'node:path';
import { Argument, Command } from 'commander';
import { requireLlvm } from '../support/llvm.js';
import { withTemporaryFolder } from '../support/temporary-folder.js';
import { enc5Rows } from './speed/checks.js';
import { enc5CountRows, pwinCountRows } from './speed/counts.js';
import { editLoopRows } from './speed/edit-loop.js';
import { packedF16Row, ptxGemmRow, wholeProcessRow, wmmaGemmRow } from './speed/emulators.js';
import { frameRows } from './speed/frame.js';
import { formatRow, TABLE_HEAD, type Benchmark, type Setting } from './speed/figures.js';

const BENCHMARKS: Readonly<Record<string, Benchmark>> = {
  'ptx-gemm': ptxGemmRow,
  'packed-f16': packedF16Row,
  'wmma-gemm': wmmaGemmRow,
  process: wholeProcessRow,
  enc5: enc5Rows,
  'edit-loop': editLoopRows,
  frame: frameRows,
  'enc5-counts': enc5CountRows,
  'pwin-counts': pwinCountRows,
};

const absolute = (file: string): string => path.resolve(file);

const command = new Command('npm run bench --')
  .addArgument(new Argument('[rows...]', 'all by default').choices(Object.keys(BENCHMARKS)))
  .option('--baseline <dir>', 'the last release, built, for edit-loop and frame', absolute)
  .option('--tinygrad <dir>', 'a checkout of tinygrad', absolute)
  .option('--ocelot <file>', "gpuocelot's shared library", absolute)
  .parse();
const names = command.args.length > 0 ? command.args : Object.keys(BENCHMARKS);
const peers = command.opts<Omit<Setting, 'folder'>>();

const cores = `${os.availableParallelism()} cores of ${os.cpus()[0].model.trim()}`;
console.log(`${cores}, Node ${process.versions.node}, ${(await requireLlvm()).version}\n`);
console.log(TABLE_HEAD);
await withTemporaryFolder(async (folder) => {
  for (const name of names) {
    for (const row of await BENCHMARKS[name]({ ...peers, folder })) console.log(formatRow(row));
  }
});
