import { badInput } from '../../support/errors.js';
import {
  checkTarget,
  type CheckSetting,
  type CheckSides,
  type TargetCheck,
} from '../check/check.js';
import type { Input } from '../check/inputs.js';
import type { Dump } from '../dumps/dump-folder.js';
import { requireZludaLibrary } from './zluda-library.js';
import { ZludaRunner } from './zluda-runner.js';

const UNSEEN = 'on a card, which shows no races, module variables or cuts that never ran';

/** All that can be wrong with the request, before anything is compiled. */
export function checkRadeonRequest(targets: number, numerics: string | undefined): void {
  if (targets !== 1) throw badInput('bad-option', "--backend zluda needs one --target, the card's");
  if (numerics !== undefined) {
    throw badInput('bad-option', '--numerics has no effect on --backend zluda');
  }
  requireZludaLibrary();
}

/** The same check as on the emulator, with every side on the card. */
export async function checkOnRadeon(
  setting: CheckSetting,
  built: CheckSides,
  inputs: readonly Input[],
  keepStages: boolean,
  codeObject: Uint8Array | undefined,
): Promise<TargetCheck> {
  const runner = await ZludaRunner.create(setting.plan, built, codeObject);
  const checked = await checkTarget({ ...setting, runner }, built, inputs, keepStages);
  const { report, dumps } = checked;
  const numerics = runner.card ?? 'a Radeon';
  const fromCard = (dump: Dump): Dump => ({ ...dump, origin: { ...dump.origin, numerics } });
  return {
    ...checked,
    report: { ...report, numerics, partial: [...report.partial, UNSEEN] },
    dumps: dumps && { reference: fromCard(dumps.reference), native: fromCard(dumps.native) },
  };
}
