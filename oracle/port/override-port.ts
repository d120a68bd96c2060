/** A code object that takes a whole kernel's place. */
import type { Build } from '../../splicer/native/compile.js';
import type { Override, OverrideBuilder } from '../../splicer/override/build.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { OverrideSettings } from '../../splicer/recipe/recipe.js';
import { zludaSettings } from '../../splicer/zluda/settings.js';
import { requireLlvm } from '../../support/llvm.js';
import type { Target } from '../../support/target.js';
import { overrideKernels } from '../costs/built-kernels.js';
import { gfxSpec } from '../run/program-spec.js';
import type { Side } from '../run/request.js';
import type { Port, Shipment } from './port.js';

export class OverridePort implements Port {
  constructor(
    readonly plan: SplicePlan,
    private readonly target: Target,
    private readonly settings: OverrideSettings,
    private readonly builder: OverrideBuilder,
  ) {}

  async ship(): Promise<Shipment> {
    const override = await this.taps('release');
    const { bytes, sha256, kernel, words, warnings } = override;
    const { version } = await requireLlvm();
    const memory = { scratchBytes: kernel.privateBytes, ldsBytes: kernel.sharedBytes };
    const report = {
      ...memory,
      sha256,
      route: 'native',
      compiler: `LLVM ${version}`,
      settings: zludaSettings(this.plan.recipe, this.target),
      helpers: [],
      unsharedVariables: this.plan.unsharedVariables,
      launchWords: words,
    } as const;
    const { vgprs, sgprs } = kernel;
    const inlined = { ...memory, vgprs, sgprs, wmmaInstructions: countWmma(override) };
    return {
      build: { bitcode: '', llvm: version, inlined, warnings, module: report },
      kernels: overrideKernels(override),
      module: { bytes, report },
    };
  }

  taps(build: Build): Promise<Override> {
    return this.builder.build(this.plan, this.settings, build);
  }

  tappedSide(): Promise<Side> {
    return this.side('tapped');
  }

  async shippedSides(): Promise<Side[]> {
    return [await this.side('release')];
  }

  private async side(name: Build): Promise<Side> {
    return overrideSide(name, await this.taps(name), this.settings);
  }
}

export function overrideSide(
  name: Side['name'],
  { object, key, kernel, words }: Override,
  { blockOrder }: OverrideSettings,
): Side {
  const keepsGrid = !words.gridWidth && words.posts.length === 0;
  return {
    name,
    program: gfxSpec(object, key, kernel.name),
    tapped: name === 'tapped',
    launching: {
      words,
      keepsBlocks: keepsGrid && blockOrder === 'same',
      ldsBytes: kernel.sharedBytes,
    },
  };
}

function countWmma({ object: { symbols, listings }, kernel }: Override): number {
  const size = symbols.find(({ name }) => name === kernel.name)?.size ?? 0;
  const { addresses = [], texts = [] } = listings[kernel.waveSize] ?? {};
  const isInKernel = (index: number): boolean =>
    addresses[index] >= kernel.entry && addresses[index] < kernel.entry + size;
  return texts.filter((text, index) => text.startsWith('v_wmma_') && isInKernel(index)).length;
}
