import { cannotRun, type SpliceError } from '../../support/errors.js';
import { requireLlvm } from '../../support/llvm.js';
import { checkInlined } from './inspect-ir.js';
import type { ZludaJob } from './job.js';
import { quoteOutput } from './locate-error.js';
import type { CompilerRun } from './run-compiler.js';
import { EXTRA_BITCODE_VARIABLE } from './settings.js';

const CRASH_ADVICE = "If it crashed, try zoc: that route avoids LLVM 22's 16-bit registers.";

/** d4r_emit has done all the work. This takes its code object, or says why there is none. */
export async function finishHookBuild(job: ZludaJob, run: CompilerRun): Promise<Uint8Array> {
  const { failed, stderr, optimised, codeObject } = run;
  if (failed || !codeObject || optimised === undefined) throw await explainFailure(job, stderr);
  checkInlined(job, optimised);
  return codeObject;
}

async function explainFailure(job: ZludaJob, stderr: string): Promise<SpliceError> {
  const explained = (code: string, message: string, advice: string[] = []): SpliceError =>
    cannotRun(code, message, {
      location: { file: job.compiler.program },
      hint: [...advice, 'The compiler said:', quoteOutput(stderr)].join('\n'),
    });

  if (/Failed to parse bitcode|Producer: .* Reader: /.test(stderr)) {
    const { version } = await requireLlvm();
    return explained('zluda-bitcode-too-new', `ZLUDA's LLVM cannot read bitcode from ${version}`, [
      "Set SPLICE_LLVM to an LLVM that is no newer than ZLUDA's, such as ROCm 7.2's, or build with zoc.",
    ]);
  }
  const missing = /undefined (?:hidden )?symbol: (\w+)/.exec(stderr)?.[1];
  if (job.callees.some(({ name }) => name === missing)) {
    return explained('zluda-no-hook', `the compiler did not link ${EXTRA_BITCODE_VARIABLE}`, [
      "It needs d4r's patch 0004. A stock zoc needs no patch.",
    ]);
  }
  const advice = job.target.family === 'gfx11' ? [CRASH_ADVICE] : [];
  const message = `the compiler made no code object for ${job.target.processor}`;
  return explained('zluda-failed', message, advice);
}
