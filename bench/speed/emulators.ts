/** The emulators alone, against their peers on the same kernels and inputs. */
import fs from 'node:fs';
import path from 'node:path';
import { readObjectParts } from '../../emulator/rdna/code-object.js';
import { allocationFile } from '../../oracle/launch-folder/format.js';
import { writeLaunchFolder } from '../../oracle/launch-folder/write.js';
import { writeOutput } from '../../support/files.js';
import { llvmTool, requireLlvm, runLlvm } from '../../support/llvm.js';
import { packagePath } from '../../support/package-root.js';
import { figure, speedRow, type Benchmark, type Rival, type Row, type Setting } from './figures.js';
import { RESULT_FILE, type Job, type Timings } from './job.js';
import { timeProcess, timeSplice } from './processes.js';
import { OUTPUT, packedF16, ptxGemm, wmmaGemm, type Workload } from './workloads.js';

/** The quickest counts. Each has other inputs, so that no result can be remembered. */
const WARM_LAUNCHES = 6;

type Peer = 'tinygrad' | 'ocelot';

const PEER_NAMES: Readonly<Record<Peer, string>> = { tinygrad: 'tinygrad', ocelot: 'gpuocelot' };

const source = (name: string): string => packagePath('bench', 'speed', name);

interface Prepared {
  readonly job: Job;
  readonly jobFile: string;
  readonly workloads: readonly Workload[];
}

async function compileKernels({ folder }: Setting): Promise<string> {
  const target = ['--target=amdgcn-amd-amdhsa', '-mcpu=gfx1100', '-mcumode', '-nogpulib'];
  const flags = ['-O3', '-ffp-contract=off', '-fvisibility=default', '-c', source('kernels.c')];
  await runLlvm('clang', [...target, ...flags, '-o', 'kernels.o'], { cwd: folder });
  await runLlvm('ld.lld', ['-shared', 'kernels.o', '-o', 'kernels.hsaco'], { cwd: folder });
  return path.join(folder, 'kernels.hsaco');
}

function writeImage(module: string, kernel: string): Job['image'] {
  const { segments, symbols } = readObjectParts(fs.readFileSync(module), module);
  const image = new Uint8Array(Math.max(...segments.map(({ address, size }) => address + size)));
  for (const { address, bytes } of segments) image.set(bytes, address);
  const file = `${module}.image`;
  writeOutput(file, image);
  const addresses = Object.fromEntries(symbols.map(({ name, address }) => [name, address]));
  return { file, entry: addresses[kernel], descriptor: addresses[`${kernel}.kd`] };
}

function prepare(
  setting: Setting,
  module: string,
  make: (seed: number) => Workload,
  count: number,
): Prepared {
  const folder = fs.mkdtempSync(path.join(setting.folder, 'job-'));
  const workloads = Array.from({ length: count }, (_, index) => make(index + 1));
  const launches = workloads.map((_, index) => path.join(folder, `launch-${index}`));
  workloads.forEach(({ launch }, index) => writeLaunchFolder(launches[index], launch));
  const { kernel, grid, block } = workloads[0].launch;
  const image = module.endsWith('.ptx') ? undefined : writeImage(module, kernel);
  const job = { module, grid, block, launches, image };
  const jobFile = path.join(folder, 'job.json');
  writeOutput(jobFile, JSON.stringify(job));
  return { job, jobFile, workloads };
}

/** Removes the result, so that it cannot pass for that of the next run. */
function takeResult(who: string, { launch, fault }: Workload, file: string): void {
  const problem = fault(fs.readFileSync(file));
  fs.rmSync(file);
  if (problem) throw new Error(`${who} got ${launch.kernel} wrong: ${problem}`);
}

async function drive(
  who: string,
  command: readonly string[],
  { job, workloads }: Prepared,
  env?: Record<string, string>,
): Promise<Timings & { readonly processSeconds: number }> {
  const { seconds, stdout } = await timeProcess(command, { env });
  workloads.forEach((workload, index) =>
    takeResult(who, workload, path.join(job.launches[index], RESULT_FILE)),
  );
  return {
    ...(JSON.parse(stdout.slice(stdout.lastIndexOf('\n') + 1)) as Timings),
    processSeconds: seconds,
  };
}

async function timePeer(
  setting: Setting,
  peer: Peer,
  prepared: Prepared,
): Promise<Rival | undefined> {
  const location = setting[peer];
  if (location === undefined) return undefined;
  const name = PEER_NAMES[peer];
  const command = ['python3', source('drive_peer.py'), prepared.jobFile, peer, location];
  // tinygrad compiles each instruction with CC, and keeps the results in CACHEDB.
  const env = { CC: await llvmTool('clang'), CACHEDB: `${prepared.jobFile}.db` };
  const { seconds, processSeconds } = await drive(name, command, prepared, env);
  return { name, seconds: seconds.length === 1 ? processSeconds : Math.min(...seconds) };
}

async function warmRow(
  setting: Setting,
  work: string,
  prepared: Prepared,
  peer: Peer,
): Promise<Row[]> {
  const command = [
    process.execPath,
    '--import',
    'tsx',
    source('drive-splice.ts'),
    prepared.jobFile,
  ];
  const { seconds, instructions = 0 } = await drive('splice', command, prepared);
  const best = Math.min(...seconds);
  const row = speedRow(work, best, await timePeer(setting, peer, prepared));
  return [{ ...row, ours: `${row.ours} (${figure(instructions / best / 1e6)} M instructions/s)` }];
}

export const ptxGemmRow: Benchmark = (setting) => {
  const prepared = prepare(setting, source('gemm.ptx'), ptxGemm, WARM_LAUNCHES);
  return warmRow(setting, 'PTX f32 GEMM 256³, warm', prepared, 'ocelot');
};

export const packedF16Row: Benchmark = async (setting) => {
  const prepared = prepare(setting, await compileKernels(setting), packedF16, WARM_LAUNCHES);
  return warmRow(setting, 'gfx1100 packed-f16 kernel, warm', prepared, 'tinygrad');
};

export const wmmaGemmRow: Benchmark = async (setting) => {
  const prepared = prepare(setting, await compileKernels(setting), wmmaGemm, WARM_LAUNCHES);
  return warmRow(setting, 'gfx1100 WMMA GEMM 256³, warm', prepared, 'tinygrad');
};

export const wholeProcessRow: Benchmark = async (setting) => {
  const prepared = prepare(setting, await compileKernels(setting), wmmaGemm, 1);
  const { job, jobFile, workloads } = prepared;
  const out = `${jobFile}.out`;
  const args = ['run', job.module, '--launch', job.launches[0], '--out', out, '--jobs', '1'];
  const env = { SPLICE_CACHE: `${jobFile}.cache`, SPLICE_LLVM: (await requireLlvm()).folder };
  const { seconds } = await timeSplice(args, { env });
  takeResult('splice', workloads[0], path.join(out, allocationFile(OUTPUT)));
  const rival = await timePeer(setting, 'tinygrad', prepared);
  return [speedRow('The WMMA GEMM as a whole process, nothing cached', seconds, rival)];
};
