/** Who builds the module.hsaco around a port's cuts. */
import type { Profile } from '../../emulator/numerics/profile.js';
import type { NativeModule } from '../../splicer/native/build.js';
import { buildAroundCuts } from '../../splicer/override/around-cuts.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { NOT_TRANSLATED } from '../../splicer/translate/refusal.js';
import { buildModule, type BuiltModule } from '../../splicer/zluda/build-module.js';
import {
  findZludaCompiler,
  isZludaTurnedOff,
  type ZludaCompiler,
} from '../../splicer/zluda/find-compiler.js';
import { SpliceError, type Diagnostic } from '../../support/errors.js';
import { inOriginalLines } from '../check/findings.js';

export type ModuleMaker = ZludaCompiler | 'translator' | 'none';

/** @param isKept Translating a module and checking it doubles a check, so it is left out if nobody gets it. */
export function moduleMaker(zluda: string | undefined, isKept: boolean): ModuleMaker {
  if (isZludaTurnedOff(zluda)) return 'none';
  return findZludaCompiler(zluda) ?? (isKept ? 'translator' : 'none');
}

/** Cuts can be checked, and built by ZLUDA, even if the translator refuses the code around them. */
export async function makeModule(
  maker: ModuleMaker,
  plan: SplicePlan,
  native: NativeModule,
): Promise<{ module?: BuiltModule; refusal?: Diagnostic }> {
  const { target, ir } = native;
  if (maker === 'none') return {};
  if (maker !== 'translator') {
    const bitcode = await native.bitcode();
    return { module: await buildModule({ plan, target, compiler: maker, bitcode }) };
  }
  try {
    return { module: await buildAroundCuts(plan, target, ir()) };
  } catch (error) {
    if (!(error instanceof SpliceError) || error.diagnostic.code !== NOT_TRANSLATED) throw error;
    return { refusal: inOriginalLines(plan, error.diagnostic) };
  }
}

/** Whether the reference, under this profile, computes the code around the cuts as the module does. */
export function computesAs({ name }: Profile, { report }: BuiltModule, plan: SplicePlan): boolean {
  const own = report.route === 'translated' ? 'wmma' : 'zluda';
  return name === own || (['zluda', 'wmma'].includes(name) && !plan.keepsZludaArithmetic);
}
