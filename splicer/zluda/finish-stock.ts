/** Stock ZLUDA has no hook, so splice takes over from zoc's linked IR, with zoc's own settings. */
import fs from 'node:fs';
import path from 'node:path';
import { kernelModes } from '../../ptx/zluda/denormal-modes.js';
import { cannotRun } from '../../support/errors.js';
import { irForLlvm } from '../../support/llvm-ir.js';
import { requireLlvm, tryLlvm, type LlvmTool } from '../../support/llvm.js';
import { withTemporaryFolder } from '../../support/temporary-folder.js';
import { DENORMAL_ATTRIBUTES, targetOptions } from '../native/backend.js';
import { checkInlined, MODE_ATTRIBUTES } from './inspect-ir.js';
import { MODULE_FILE, type ZludaJob } from './job.js';
import { attributeValue, kernelAttributes, withKernelAttributes } from './kernel-ir.js';
import { instructionsOf } from './kernel-text.js';
import { quoteOutput } from './locate-error.js';

const BLOCK_SIZES = 'amdgpu-flat-work-group-size';

/** With gfx11's 16-bit registers, LLVM 22.1 crashes on the upper half of a uniform word. */
const WHOLE_REGISTERS = '-mattr=-real-true16';

/** Gives the kernel what d4r's `IGNORE_DENORMAL` and `IMPLICIT_MAX_BLOCK` would. */
export function applyRecipeSettings({ plan, entry }: ZludaJob, ir: string): string {
  const { ignoreDenormal, implicitMaxBlock } = plan.recipe.zluda;
  const isBounded = attributeValue(kernelAttributes(ir, entry.name) ?? '', BLOCK_SIZES);
  const { f32 } = kernelModes(instructionsOf(entry), ignoreDenormal).modes;
  return withKernelAttributes(ir, entry.name, {
    ...(ignoreDenormal && { [MODE_ATTRIBUTES.f32]: DENORMAL_ATTRIBUTES[f32] }),
    ...(!isBounded && { [BLOCK_SIZES]: `1,${implicitMaxBlock}` }),
  });
}

export function finishStockBuild(job: ZludaJob, linked: string): Promise<Uint8Array> {
  return withTemporaryFolder(async (cwd) => {
    const run = async (tool: LlvmTool, args: readonly string[], hint = ''): Promise<void> => {
      const { failed, stderr } = await tryLlvm(tool, args, { cwd, cancelSignal: job.deadline });
      if (!failed) return;
      throw cannotRun('zluda-finish-failed', `${tool} could not finish the build that zoc began`, {
        location: { file: job.compiler.program },
        hint: `${hint}${tool} said:\n${quoteOutput(stderr)}`,
      });
    };
    const { major } = await requireLlvm();
    fs.writeFileSync(path.join(cwd, 'zluda.ll'), irForLlvm(major, linked));
    if (job.bitcode) fs.writeFileSync(path.join(cwd, 'native.bc'), job.bitcode);
    const parts = job.bitcode ? ['zluda.ll', 'native.bc'] : ['zluda.ll'];
    const tooNew = `LLVM ${major} cannot read the IR of a zoc that is built on a later one.\n`;
    await run('llvm-link', [...parts, '-o', 'joined.bc'], tooNew);

    const options = [...targetOptions(job.target), '-amdgpu-internalize-symbols'];
    const pipeline = ['-passes=default<O3>', '-ignore-tti-inline-compatible'];
    await run('opt', [...options, ...pipeline, 'joined.bc', '-S', '-o', 'optimised.ll']);
    checkInlined(job, fs.readFileSync(path.join(cwd, 'optimised.ll'), 'utf8'));

    const forkOnly = "On gfx11, bf16 and s8 mma need intrinsics that only ZLUDA's LLVM has.\n";
    await run(
      'llc',
      [...options, WHOLE_REGISTERS, '-O3', '-filetype=obj', 'optimised.ll', '-o', 'module.o'],
      forkOnly,
    );
    await run('ld.lld', ['-shared', '--no-undefined', 'module.o', '-o', MODULE_FILE], forkOnly);
    return fs.readFileSync(path.join(cwd, MODULE_FILE));
  });
}
