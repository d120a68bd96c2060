import { cannotRun } from '../../support/errors.js';
import type { Target } from '../../support/target.js';
import { optimise, targetOptions, type BuildJob } from './backend.js';
import { generateCode, linkObject } from './generate-object.js';
import { placeShared } from './place-shared.js';
import { LDS_SIZE_MARK, inlinedKernelName, withInlinedKernels } from './inlined-kernels.js';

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

/** The release build in a form that can run: each callee inlined into a kernel of its own. */
export interface InlinedObject {
  readonly elf: Uint8Array;
  /** Where the callees' own LDS ends, or 0. */
  readonly sharedEnd: number;
  readonly resources: InlinedResources;
}

export async function buildInlinedObject(
  prepared: string,
  { signatures, target, host, source }: BuildJob,
): Promise<InlinedObject> {
  const optimised = await optimise(withInlinedKernels(prepared, signatures, host), target);
  const { ir, sharedEnd } = await placeShared(optimised, host.sharedBytes, source);
  const allLds = Math.max(sharedEnd, host.sharedBytes);
  const sized = ir.replaceAll(LDS_SIZE_MARK, `"amdgpu-lds-size"="${allLds}"`);
  const args = [...targetOptions(target), '-O3', '-relocation-model=pic'];
  const assembly = (await generateCode('llc', args, sized, source)).stdout.toString();

  const kernels = assembly.slice(assembly.lastIndexOf('amdhsa.kernels:')).split(/^ {2}- \./m);
  const most = (field: string): number =>
    Math.max(
      ...signatures.map(({ callee }) => readField(kernels, inlinedKernelName(callee), field)),
    );
  const resources = {
    vgprs: most('vgpr_count'),
    sgprs: most('sgpr_count'),
    scratchBytes: most('private_segment_fixed_size'),
    ldsBytes: allLds - host.sharedBytes,
    wmmaInstructions: assembly.match(/^\s*v_wmma_/gm)?.length ?? 0,
  };
  return { elf: await assemble(assembly, target, source), sharedEnd, resources };
}

function readField(kernels: readonly string[], name: string, field: string): number {
  const metadata = kernels.find((kernel) => kernel.includes(` ${name}.kd\n`));
  const match = new RegExp(`\\.${field}: +(\\d+)`).exec(metadata ?? '');
  if (!match) throw cannotRun('tool-failed', `llc's output has no ${field}`);
  return Number(match[1]);
}

async function assemble(
  assembly: string,
  { processor }: Target,
  source: string,
): Promise<Uint8Array> {
  const target = ['--target=amdgcn-amd-amdhsa', `-mcpu=${processor}`, '-mcumode'];
  const args = ['--no-default-config', '-x', 'assembler', ...target, '-mcode-object-version=5'];
  const output = ['-fdebug-compilation-dir=.', '-c', '-'];
  const { stdout: object } = await generateCode('clang', [...args, ...output], assembly, source);
  return linkObject(object, source);
}
