import type { Profile } from '../../emulator/numerics/profile.js';
import { readCodeObject } from '../../emulator/rdna/code-object.js';
import { contains } from '../../splicer/cut/region.js';
import { applyEdits } from '../../splicer/edits.js';
import { callableObject, type NativeModule } from '../../splicer/native/build.js';
import { argumentWords, resultWords } from '../../splicer/native/call-signature.js';
import type { SplicePlan } from '../../splicer/plan.js';
import type { StageSource } from '../../splicer/taps/stages.js';
import { tapEdits } from '../../splicer/taps/tap-ptx.js';
import { sha256 } from '../../support/cache.js';
import type { PtxSpec } from '../run/program-spec.js';
import type { Side } from '../run/request.js';

export const SPLICED_FILE = 'spliced.ptx';

/** They differ, so that two sides that both read what nothing wrote do not agree on it. */
export const POISON = { reference: 0xdeadbeef, native: 0x5ca1ab1e };

export function tappedReferencePtx(plan: SplicePlan, stages: readonly StageSource[]): string {
  return applyEdits(plan.kernel.module.text, tapEdits(plan.kernel, stages));
}

export function referenceSide(
  plan: SplicePlan,
  stages: readonly StageSource[],
  profile: Profile,
): Side {
  const text = tappedReferencePtx(plan, stages);
  const program = ptxSpec(plan, plan.kernel.module.file, text, profile);
  return { program, poison: POISON.reference, tapped: stages.length > 0 };
}

/** The spliced PTX with the native code behind its calls. Without stages, it is the text that ships. */
export async function nativeSide(
  plan: SplicePlan,
  native: NativeModule,
  stages: readonly StageSource[],
  profile: Profile,
): Promise<Side> {
  const { elf, sharedEnd, privateBytes } = await callableObject(plan, native);
  const { denormals } = plan.host;
  const functions = Object.fromEntries(
    plan.cuts.map(({ signature }) => {
      const words = {
        argumentWords: argumentWords(signature),
        resultWords: resultWords(signature),
      };
      return [signature.callee, { ...words, sharedEnd, privateBytes, denormals }];
    }),
  );
  const object = await readCodeObject(elf, plan.recipe.native.source);

  const leftInPtx = stages.filter(
    ({ start }) => !plan.cuts.some(({ region }) => contains(region, start.index)),
  );
  const edits = [...plan.edits, ...tapEdits(plan.kernel, leftInPtx)];
  const spec = ptxSpec(plan, SPLICED_FILE, applyEdits(plan.kernel.module.text, edits), profile);
  const key = sha256(spec.key + sha256(elf) + JSON.stringify(functions));
  const program = { ...spec, key, callees: { object, functions } };
  return { program, poison: POISON.native, tapped: stages.length > 0 };
}

function ptxSpec(plan: SplicePlan, file: string, text: string, profile: Profile): PtxSpec {
  const entry = plan.kernel.entry.name;
  const key = sha256(JSON.stringify([file, entry, profile]) + text);
  return { kind: 'ptx', key, file, text, entry, profile, skipsImageTail: true };
}
