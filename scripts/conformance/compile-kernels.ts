/** Translates kernels/kernels.cu with each compiler. The kernels must then be recorded again. */
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { writeOutput } from '../../support/files.js';
import { runLlvm } from '../../support/llvm.js';
import { withTemporaryFolder } from '../../support/temporary-folder.js';
import { findCudaTool } from '../cuda-tools.js';
import { BUILDS, KERNELS_FOLDER } from './kernel-cases.js';

const SOURCE = 'kernels.cu';
const NVCC_FLAGS = ['-ptx', '-arch=sm_80', '-fmad=false'];
const CLANG_FLAGS = [
  ...['-S', '--cuda-device-only', '--cuda-gpu-arch=sm_80', '--cuda-feature=+ptx80'],
  ...['-nocudainc', '-nocudalib', '-ffp-contract=off'],
];

async function compile(build: string, cwd: string): Promise<string> {
  const [compiler, level] = build.split('-');
  const args = [`-${level}`, SOURCE, '-o', 'out.ptx'];
  if (compiler === 'clang') await runLlvm('clang', [...CLANG_FLAGS, ...args], { cwd });
  else await execa(findCudaTool('nvcc') ?? 'nvcc', [...NVCC_FLAGS, ...args], { cwd });
  return fs.readFileSync(path.join(cwd, 'out.ptx'), 'utf8');
}

/** The debug sections and the folders of `.file` lines describe the machine, not the code. */
function withoutDebugData(ptx: string): string {
  return ptx
    .replaceAll(/^\s*\.section\s+\.debug_(?!str)\w+\s*\{[^}]*\}/gm, '')
    .replaceAll(/^(\s*\.file\s+\d+\s+")[^"]*\//gm, '$1')
    .replace(/^(\.target \w+), debug/m, '$1');
}

await withTemporaryFolder(async (folder) => {
  fs.copyFileSync(path.join(KERNELS_FOLDER, SOURCE), path.join(folder, SOURCE));
  for (const build of BUILDS) {
    const ptx = withoutDebugData(await compile(build, folder));
    writeOutput(path.join(KERNELS_FOLDER, `${build}.ptx`), ptx);
  }
});
