/** A port is the native code that takes over from the PTX: cuts of a kernel, or an override of it. */
import type { Profile } from '../../emulator/numerics/profile.js';
import type { NativeModule, ReleaseFiles } from '../../splicer/native/build.js';
import type { Build } from '../../splicer/native/compile.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { StageSource } from '../../splicer/taps/stages.js';
import type { BuiltModule } from '../../splicer/zluda/build-module.js';
import type { BuiltKernel } from '../costs/built-kernels.js';
import type { BuildReport } from '../report.js';
import type { Side } from '../run/request.js';

/** What ships for one kernel and target. */
export interface Shipment {
  readonly build: BuildReport;
  /** What the release build needs of the card. */
  readonly kernels: readonly BuiltKernel[];
  readonly release?: ReleaseFiles;
  readonly module?: BuiltModule;
}

export type NativeTaps = Pick<NativeModule, 'outline' | 'hasTaps'>;

/** One kernel's port for one target. Each build is made once, when it is first asked for. */
export interface Port {
  readonly plan: SplicePlan;
  ship(): Promise<Shipment>;
  /** Where the source of one build taps. */
  taps(build: Build): Promise<NativeTaps>;
  tappedSide(stages: readonly StageSource[], profile: Profile): Promise<Side>;
  /** The release build, and module.hsaco if that is a different program. */
  shippedSides(profile: Profile): Promise<Side[]>;
}
