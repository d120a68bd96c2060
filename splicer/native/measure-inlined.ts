import { cached } from '../../support/cache.js';
import { cannotRun } from '../../support/errors.js';
import { requireLlvm } from '../../support/llvm.js';
import type { Target } from '../../support/target.js';
import { optimise, targetOptions, type HostKernel } from './backend.js';
import type { CallSignature } from './call-signature.js';
import { compileAndLink } from './generate-object.js';
import { declaresDynamicShared, dynamicSharedError, placeShared } from './place-shared.js';
import { LDS_SIZE_MARK, probeName, withProbes } from './probe-kernels.js';
import { runCached } from './run-cached.js';

/** What the callees need once they are inlined, as ZLUDA inlines them. Counts, not timings. */
export interface InlinedResources {
  readonly vgprs: number;
  readonly sgprs: number;
  /** Per lane. */
  readonly scratchBytes: number;
  /** The callees' own, beside the kernel's. */
  readonly ldsBytes: number;
  /** WMMA instructions in the code, not how often they run. */
  readonly wmmaInstructions: number;
}

/** Each callee, inlined into a kernel that does nothing but call it. */
export interface InlinedCode {
  readonly assembly: string;
  /** Where the callees' own LDS ends, or 0. */
  readonly sharedEnd: number;
  /** Such a callee can be built and measured, but not run. */
  readonly hasDynamicShared: boolean;
  readonly resources: InlinedResources;
}

export interface InlineJob {
  readonly prepared: string;
  readonly signatures: readonly CallSignature[];
  readonly target: Target;
  readonly host: HostKernel;
  readonly source: string;
}

export async function measureInlined(job: InlineJob): Promise<InlinedCode> {
  const { prepared, signatures, target, host, source } = job;
  const optimised = await optimise(withProbes(prepared, signatures, host), target);
  const hasDynamicShared = declaresDynamicShared(optimised);
  const { ir, sharedEnd } = hasDynamicShared
    ? { ir: optimised, sharedEnd: 0 }
    : await placeShared(optimised, host.sharedBytes, source);
  const allLds = Math.max(sharedEnd, host.sharedBytes);
  const sized = ir.replaceAll(LDS_SIZE_MARK, `"amdgpu-lds-size"="${allLds}"`);
  const args = [...targetOptions(target), '-O3', '-relocation-model=pic'];
  const assembly = (await runCached('llc', args, sized)).toString();

  const kernels = assembly.slice(assembly.lastIndexOf('amdhsa.kernels:')).split(/^ {2}- \./m);
  const most = (field: string): number =>
    Math.max(...signatures.map(({ callee }) => readField(kernels, probeName(callee), field)));
  const resources = {
    vgprs: most('vgpr_count'),
    sgprs: most('sgpr_count'),
    scratchBytes: most('private_segment_fixed_size'),
    ldsBytes: allLds - host.sharedBytes,
    wmmaInstructions: assembly.match(/^\s*v_wmma_/gm)?.length ?? 0,
  };
  return { assembly, sharedEnd, hasDynamicShared, resources };
}

function readField(kernels: readonly string[], name: string, field: string): number {
  const metadata = kernels.find((kernel) => kernel.includes(` ${name}.kd\n`));
  const match = new RegExp(`\\.${field}: +(\\d+)`).exec(metadata ?? '');
  if (!match) throw cannotRun('tool-failed', `llc's output has no ${field}`);
  return Number(match[1]);
}

/** Apart from measuring, because only a check needs every symbol to be defined. */
export async function linkInlined(
  { assembly, hasDynamicShared }: InlinedCode,
  { processor }: Target,
  source: string,
): Promise<Uint8Array> {
  if (hasDynamicShared) throw dynamicSharedError(source);
  const target = ['--target=amdgcn-amd-amdhsa', `-mcpu=${processor}`, '-mcumode'];
  const args = ['-x', 'assembler', ...target, '-mcode-object-version=5', '-c', '-'];
  const { version } = await requireLlvm();
  return cached('inlined', [version, ...args, assembly], async () => {
    const { elf } = await compileAndLink('clang', args, assembly, source);
    return elf;
  });
}
