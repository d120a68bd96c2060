/** What the builds of a spliced kernel and of its original have in common. */
import { findEntry } from '../../ptx/syntax/functions.js';
import { parsePtx } from '../../ptx/syntax/parse.js';
import type { Content } from '../../support/cache.js';
import { runCached, toolFingerprint } from '../../support/llvm-cache.js';
import { fileStamp } from '../../support/programs.js';
import { applyEdits } from '../edits.js';
import { hookBitcode } from '../native/prepare-ir.js';
import { SPLICED_FILE, type SplicePlan } from '../plan.js';
import { callHelpers } from './call-helpers.js';
import { compileHelpers } from './helper-library.js';
import type { ZludaJob } from './job.js';
import { zludaSettings } from './settings.js';

/** The tools that finish what a stock zoc began. */
const FINISHING_TOOLS = ['llvm-link', 'opt', 'llc', 'ld.lld'] as const;

export function kernelIn(text: string, { source }: SplicePlan): Pick<ZludaJob, 'module' | 'entry'> {
  const module = parsePtx(text, SPLICED_FILE);
  return { module, entry: findEntry(module, source.entryName) };
}

/** A patched ZLUDA's own lowering has run on cards and ours has not, so it gets the first try. */
export async function jobsToTry(plain: ZludaJob): Promise<ZludaJob[]> {
  const { edits, helpers } = callHelpers(plain.module, plain.entry);
  if (edits.length === 0) return [plain];
  const rewritten = {
    ...plain,
    ...kernelIn(applyEdits(plain.module.text, edits), plain.plan),
    callees: [...plain.callees, ...helpers],
    bitcode: helpers.length > 0 ? await bitcodeWithHelpers(plain) : plain.bitcode,
  };
  return plain.compiler.route === 'hook' ? [plain, rewritten] : [rewritten];
}

async function bitcodeWithHelpers({ plan, target, bitcode }: ZludaJob): Promise<Uint8Array> {
  const library = await hookBitcode(await compileHelpers(target, plan.recipe.zluda.f16Reference));
  if (!bitcode) return library;
  const inputs = { input: bitcode, files: { 'helpers.bc': library } };
  return (await runCached('llvm-link', ['-', 'helpers.bc', '-o', '-'], inputs)).stdout;
}

export async function cacheKeyOf(job: ZludaJob): Promise<Content[]> {
  const { plan, target, compiler, module, bitcode = '' } = job;
  const tools = await Promise.all(FINISHING_TOOLS.map(toolFingerprint));
  const settings = [target.processor, zludaSettings(plan.recipe, target), plan.host];
  return [...tools, fileStamp(compiler.program), JSON.stringify(settings), module.text, bitcode];
}
