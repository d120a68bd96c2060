import { sha256 } from '../../support/cache.js';
import { badInput } from '../../support/errors.js';
import type { Target } from '../../support/target.js';
import type { SplicePlan } from '../plan.js';
import { buildCallableObject, type CallableObject } from './callable-object.js';
import { checkCallee } from './check-callee.js';
import type { Build } from './compile.js';
import { measureInlined, type InlinedCode } from './measure-inlined.js';
import { nativeFile, nativeIr, nativeKindOf, type NativeIr } from './native-input.js';
import { hookBitcode, prepareIr } from './prepare-ir.js';
import type { NativeOutline } from './read-source.js';

/** The native source, compiled and joined with its adapters. */
export interface NativeModule extends NativeIr {
  readonly target: Target;
}

/** What ships, and what it costs. */
export interface ReleaseFiles {
  /** ZLUDA's cache knows the file by its path alone, so the name holds a hash of the content. */
  readonly bitcodeName: string;
  readonly bitcode: Uint8Array;
  readonly inlined: InlinedCode;
}

const HASH_DIGITS = 16;

export async function compileNative(
  plan: SplicePlan,
  target: Target,
  build: Build,
): Promise<NativeModule> {
  const file = nativeFile(plan.recipe, target);
  if (nativeKindOf(plan.recipe) === 'code-object') {
    throw badInput('bad-recipe', 'a code object cannot be called from a cut', {
      location: { file },
      hint: 'To check it as the replacement of a whole kernel, list the entry under `kernels`.',
    });
  }
  const { ir: compiled, outline, hasTaps, unlinkable } = await nativeIr(plan, target, build);
  checkTaps(plan, outline);
  const callees = plan.cuts.map(({ signature }) => ({
    signature,
    definition: checkCallee(signature, compiled, outline, file),
  }));
  return { target, ir: prepareIr(compiled, callees), outline, hasTaps, unlinkable };
}

export async function releaseFiles(plan: SplicePlan, native: NativeModule): Promise<ReleaseFiles> {
  const signatures = plan.cuts.map(({ signature }) => signature);
  const { ir: prepared, target } = native;
  const { source } = plan.recipe.native;
  const [bitcode, inlined] = await Promise.all([
    hookBitcode(prepared),
    measureInlined({ prepared, signatures, target, host: plan.host, source }),
  ]);
  return { bitcodeName: `native-${sha256(bitcode).slice(0, HASH_DIGITS)}.bc`, bitcode, inlined };
}

export function callableObject(plan: SplicePlan, native: NativeModule): Promise<CallableObject> {
  return buildCallableObject(native.ir, native.target, plan.host, plan.recipe.native.source);
}

/** A stage that is computed at run time is checked when its tap runs. */
function checkTaps(plan: SplicePlan, outline: NativeOutline): void {
  const known = new Set(plan.knownStages().map(({ stage }) => stage.name));
  const unknown = outline.stages.find(({ stage }) => stage !== undefined && !known.has(stage));
  if (!unknown) return;
  throw badInput('unknown-tap', `this taps stage ${unknown.stage}, which is not in the cut`, {
    location: unknown.location,
    hint: describeCutPhases(plan),
  });
}

export function describeCutPhases({ phases }: SplicePlan): string {
  if (phases.length === 0) return 'The cut holds no phase.';
  return `The cut holds phases ${phases[0]} to ${phases[phases.length - 1]}.`;
}
