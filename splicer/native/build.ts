import { cachedDataAsync, sha256 } from '../../support/cache.js';
import { badInput } from '../../support/errors.js';
import { lazy } from '../../support/lazy.js';
import { requireLlvm } from '../../support/llvm.js';
import type { Target } from '../../support/target.js';
import type { SplicePlan } from '../plan.js';
import { buildCallableObject, type CallableObject } from './callable-object.js';
import { checkCallee } from './check-callee.js';
import type { Build } from './compile.js';
import {
  linkInlined,
  measureInlined,
  type InlinedCode,
  type InlinedResources,
} from './measure-inlined.js';
import { nativeFile, nativeIr, nativeKindOf, type NativeIr } from './native-input.js';
import { hookBitcode, prepareIr } from './prepare-ir.js';
import type { NativeOutline } from './read-source.js';

/** The native source, compiled and joined with its adapters. */
export interface NativeModule extends Omit<NativeIr, 'ir'> {
  readonly target: Target;
  /** Covers all that `ir` and the code that is made of it depend on. */
  readonly key: string;
  /** These two are megabytes of text, which a check with cached builds can do without. */
  readonly ir: () => string;
  readonly inlined: () => Promise<InlinedCode>;
}

/** What ships, and what it costs. */
export interface ReleaseFiles {
  /** ZLUDA's cache knows the file by its path alone, so the name holds a hash of the content. */
  readonly bitcodeName: string;
  readonly bitcode: Uint8Array;
  readonly resources: InlinedResources;
}

/** The release build, linked so that it can run. */
export type InlinedObject = Pick<CallableObject, 'elf' | 'sharedEnd'>;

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
  const { host, recipe } = plan;
  const signatures = plan.cuts.map(({ signature }) => signature);
  const { version } = await requireLlvm();
  const key = JSON.stringify([version, sha256(compiled), signatures, host, target]);
  const ir = lazy(() => prepareIr(compiled, callees));
  const inlined = lazy(() =>
    measureInlined({ prepared: ir(), signatures, target, host, source: recipe.native.source }),
  );
  return { target, key, ir, inlined, outline, hasTaps, unlinkable };
}

export function releaseFiles({ key, ir, inlined }: NativeModule): Promise<ReleaseFiles> {
  return cachedDataAsync('release', [key], async () => {
    const [bitcode, { resources }] = await Promise.all([hookBitcode(ir()), inlined()]);
    return {
      bitcodeName: `native-${sha256(bitcode).slice(0, HASH_DIGITS)}.bc`,
      bitcode,
      resources,
    };
  });
}

export function inlinedObject(plan: SplicePlan, native: NativeModule): Promise<InlinedObject> {
  return cachedDataAsync('linked', ['inlined', native.key], async () => {
    const code = await native.inlined();
    const elf = await linkInlined(code, native.target, plan.recipe.native.source);
    return { elf, sharedEnd: code.sharedEnd };
  });
}

export function callableObject(plan: SplicePlan, native: NativeModule): Promise<CallableObject> {
  return cachedDataAsync('linked', ['callable', native.key], () =>
    buildCallableObject(native.ir(), native.target, plan.host, plan.recipe.native.source),
  );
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
