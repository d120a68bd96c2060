import type { InstructionForm } from '../../../ptx/instruction/form.js';
import type { PtxFunction, PtxModule } from '../../../ptx/syntax/ast.js';
import { flushRule, type FlushRule } from '../../../ptx/zluda/flushing.js';
import type { SourceLocation } from '../../../support/errors.js';
import type { ExternalFunction } from '../../machine/kernel.js';
import { isRadeonProfile, type Profile } from '../../numerics/profile.js';
import { layOutShared, stackBytesOf } from '../layout/memory.js';
import { pack, type Packing } from '../../../ptx/analysis/packing.js';
import { reachOf, type Reach } from '../layout/reach.js';
import { FunctionCode } from './function-code.js';
import type { Watch } from './watch.js';

export interface PtxOptions {
  readonly profile: Profile;
  /** Machine code for the module's `.extern .func` declarations, by name. */
  readonly externals?: ReadonlyMap<string, ExternalFunction>;
  /**
   * An access to an image whose texels were not captured stops the run. If this is given, it is
   * called instead, and only the warp ends there.
   */
  readonly onImageWithoutTexels?: (location: SourceLocation) => void;
  readonly watch?: Watch;
  /** Runs the definitions alone, so that tests can hold the fast forms against them. */
  readonly plain?: boolean;
}

/** What holds for every launch of an entry. */
export class EntryCode {
  readonly reach: Reach;
  readonly parameters: Packing;
  readonly shared: Packing;
  readonly stackBytes: number;
  /** Under a Radeon profile, which instructions flush subnormals. */
  readonly zludaFlushes: FlushRule | undefined;
  /** What `Decoder.perForm` has worked out: by the function that did, and then by form. */
  readonly known = new Map<unknown, Map<InstructionForm, unknown>>();
  private readonly codes = new Map<PtxFunction, FunctionCode>();

  constructor(
    readonly module: PtxModule,
    readonly definition: PtxFunction,
    readonly options: PtxOptions,
  ) {
    this.reach = reachOf(definition);
    this.parameters = pack(definition.parameters);
    this.shared = layOutShared(this.reach);
    this.stackBytes = stackBytesOf(this.reach, definition);
    const { profile } = options;
    this.zludaFlushes = isRadeonProfile(profile)
      ? flushRule([...this.reach.functions], profile.ignoreDenormal)
      : undefined;
  }

  startLaunch(): void {
    for (const { watchList } of this.codes.values()) watchList?.startLaunch();
  }

  codeOf(definition: PtxFunction): FunctionCode {
    const code = this.codes.get(definition) ?? new FunctionCode(this, definition);
    this.codes.set(definition, code);
    return code;
  }
}
