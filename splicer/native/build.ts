import { sha256 } from '../../support/cache.js';
import { badInput, type Diagnostic } from '../../support/errors.js';
import { lazy } from '../../support/lazy.js';
import { inOrder } from '../../support/promises.js';
import type { Target } from '../../support/target.js';
import type { SplicePlan } from '../plan.js';
import { isCounted } from '../taps/tap-table.js';
import { buildCallableObject, type CallableObject } from './callable-object.js';
import { checkCallee } from './check-callee.js';
import type { Build } from './compile.js';
import { buildInlinedObject, type InlinedObject, type InlinedResources } from './inlined-object.js';
import { nativeFile, nativeIr, nativeKindOf, type NativeIr } from './native-input.js';
import { hookBitcode, prepareIr } from './prepare-ir.js';
import type { NativeOutline } from './read-source.js';

/** The native source, compiled and joined with its adapters. */
export interface NativeModule extends Omit<NativeIr, 'ir'> {
  readonly target: Target;
  readonly ir: () => string;
  /** Only the release build is inlined. */
  readonly inlined: () => Promise<InlinedObject>;
}

/** What ships, and what it costs. */
export interface ReleaseFiles {
  /** ZLUDA's cache knows the file by its path alone, so the name holds a hash of the content. */
  readonly bitcodeName: string;
  readonly bitcode: Uint8Array;
  readonly resources: InlinedResources;
  readonly warnings: readonly Diagnostic[];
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
  const countedSlots = plan
    .knownStages()
    .flatMap(({ stage }) => (isCounted(stage) ? stage.slot : []));
  const request = { ...plan, countedSlots };
  const { ir: compiled, outline, hasTaps, warnings } = await nativeIr(request, target, build);
  checkTaps(plan, outline);
  const callees = plan.cuts.map(({ signature }) => ({
    signature,
    definition: checkCallee(signature, compiled, outline, file),
  }));
  const { host, recipe } = plan;
  const signatures = plan.cuts.map(({ signature }) => signature);
  const ir = lazy(() => prepareIr(compiled, callees));
  const inlined = lazy(() =>
    buildInlinedObject({ prepared: ir(), signatures, target, host, source: recipe.native.source }),
  );
  return { target, ir, inlined, outline, hasTaps, warnings };
}

export async function releaseFiles({ ir, inlined, warnings }: NativeModule): Promise<ReleaseFiles> {
  const [bitcode, { resources }] = await inOrder([hookBitcode(ir()), inlined()]);
  const bitcodeName = `native-${sha256(bitcode).slice(0, HASH_DIGITS)}.bc`;
  return { bitcodeName, bitcode, resources, warnings };
}

export function callableObject(plan: SplicePlan, native: NativeModule): Promise<CallableObject> {
  return buildCallableObject(native.ir(), native.target, plan.host, plan.recipe.native.source);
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
