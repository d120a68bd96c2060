/** Runs the launches of a job in one process, and times each. */
import fs from 'node:fs';
import path from 'node:path';
import { parsePtx } from '../../ptx/syntax/parse.js';
import type { Program } from '../../emulator/machine/kernel.js';
import { runLaunch } from '../../emulator/machine/machine.js';
import { parseProfile } from '../../emulator/numerics/profile.js';
import { ptxProgram } from '../../emulator/ptx/program.js';
import { readCodeObject } from '../../emulator/rdna/code-object.js';
import { gfxProgram } from '../../emulator/rdna/program.js';
import { readLaunchFolder } from '../../oracle/launch-folder/read.js';
import { RESULT_FILE, type Job, type Timings } from './job.js';
import { OUTPUT } from './workloads.js';

async function programOf(file: string, entry: string): Promise<Program> {
  const bytes = fs.readFileSync(file);
  if (!file.endsWith('.ptx')) return gfxProgram(await readCodeObject(bytes, file), entry);
  return ptxProgram(parsePtx(bytes.toString(), file), entry, { profile: parseProfile('sm_90') });
}

const job = JSON.parse(fs.readFileSync(process.argv[2], 'utf8')) as Job;
const launches = job.launches.map((folder) => readLaunchFolder(folder));
const program = await programOf(job.module, launches[0].kernel);
let instructions = 0;
const seconds = launches.map((launch, index) => {
  const start = performance.now();
  const result = runLaunch(program, launch);
  const elapsed = (performance.now() - start) / 1000;
  fs.writeFileSync(path.join(job.launches[index], RESULT_FILE), result.allocations[OUTPUT]);
  instructions = result.instructions;
  return elapsed;
});
console.log(JSON.stringify({ seconds, instructions } satisfies Timings));
