/** The code objects of a whole-kernel replacement, as sides of a check and as a report. */
import type { Launch } from '../../emulator/machine/launch.js';
import type { Override } from '../../splicer/override/build.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { BuiltModule } from '../../splicer/zluda/build-module.js';
import { zludaSettings } from '../../splicer/zluda/settings.js';
import { badInput } from '../../support/errors.js';
import { requireLlvm } from '../../support/llvm.js';
import type { Target } from '../../support/target.js';
import { POISON } from '../check/sides.js';
import type { BuildReport } from '../report.js';
import type { Side } from '../run/request.js';

const MAX_LDS_BYTES = 65536;

export function overrideSide({ object, sha256, kernel, words }: Override, tapped: boolean): Side {
  const entry = kernel.name;
  const program = { kind: 'gfx', key: `${sha256} ${entry}`, object, entry } as const;
  const override = { words, skipsPrep: false };
  return { program, poison: POISON.native, tapped, counted: !tapped, override };
}

/** Whether each native block does all the work of the original's block of the same number. */
export function runsBlockByBlock({ recipe }: SplicePlan, builds: readonly Override[]): boolean {
  const keepsGrid = builds.every(({ words }) => !words.gridWidth && words.posts.length === 0);
  return keepsGrid && recipe.replacement?.blockOrder === 'same';
}

/** The emulator would give a block any amount. */
export function checkLdsFits({ kernel, object }: Override, { dynamicSharedBytes }: Launch): void {
  if (kernel.sharedBytes + dynamicSharedBytes <= MAX_LDS_BYTES) return;
  const message =
    `${kernel.name} has ${kernel.sharedBytes} bytes of LDS and the launch adds ` +
    `${dynamicSharedBytes}, but a block can have ${MAX_LDS_BYTES}`;
  throw badInput('bad-override', message, { location: { file: object.file } });
}

export async function describeOverride(
  plan: SplicePlan,
  target: Target,
  { bytes, sha256, object, kernel, words }: Override,
): Promise<{ build: BuildReport; module: BuiltModule }> {
  const { version } = await requireLlvm();
  const resources = { scratchBytes: kernel.privateBytes, ldsBytes: kernel.sharedBytes };
  const report = {
    ...resources,
    sha256,
    route: 'native',
    compiler: `LLVM ${version}`,
    settings: zludaSettings(plan.recipe, target),
    helpers: [],
    unsharedVariables: plan.unsharedVariables,
    launchWords: words,
  } as const;
  const { vgprs, sgprs } = kernel;
  const inlined = { ...resources, vgprs, sgprs, wmmaInstructions: countWmma(object, kernel) };
  return {
    build: { bitcode: '', llvm: version, inlined, module: report },
    module: { bytes, report },
  };
}

function countWmma({ symbols, listings }: Override['object'], kernel: Override['kernel']): number {
  const size = symbols.find(({ name }) => name === kernel.name)?.size ?? 0;
  const { addresses = [], texts = [] } = listings[kernel.waveSize] ?? {};
  const isInKernel = (index: number): boolean =>
    addresses[index] >= kernel.entry && addresses[index] < kernel.entry + size;
  return texts.filter((text, index) => text.startsWith('v_wmma_') && isInKernel(index)).length;
}
