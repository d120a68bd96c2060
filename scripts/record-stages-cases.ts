/** The launches of the enc5 stand-in whose stages are recorded on a card. */
import { dumpSide, type DumpOptions } from '../oracle/dump-side.js';
import { findRecipe } from '../recipes/bundled.js';
import { enc5Launch, type Enc5LaunchOptions } from '../recipes/swin-enc5/launch.js';
import { sha256 } from '../support/cache.js';
import { packagePath } from '../support/package-root.js';

export const STAGE_RECORDING_FILE = packagePath('test', 'fixtures', 'enc5-stages-sm90.json');

export const STAGE_CASES: Readonly<Record<string, Enc5LaunchOptions>> = {
  'gentle 40x23': { seed: 1, data: 'gentle' },
  'harsh 40x23': { seed: 1, data: 'harsh' },
  'gentle 12x12, shift 4': { seed: 2, data: 'gentle', width: 12, height: 12, shift: 4 },
  'harsh 12x12, shift 4': { seed: 2, data: 'harsh', width: 12, height: 12, shift: 4 },
};

export interface StageRecording {
  readonly version: 1;
  readonly card: string;
  /** By case: the start of the SHA-256 of each stage's dump, in order, with blanks between. */
  readonly digests: Readonly<Record<string, string>>;
}

export interface StageDigests {
  readonly numerics: string;
  readonly digests: readonly string[];
}

export async function stageDigests(
  launch: Enc5LaunchOptions,
  where: Pick<DumpOptions, 'backend' | 'numerics'>,
): Promise<StageDigests> {
  const recipe = { ...(await findRecipe('swin-enc5')), launch: () => enc5Launch(launch) };
  const { dump } = await dumpSide(recipe, { side: 'reference', jobs: 1, ...where });
  const digests = dump.stages.map(({ bytes }) => sha256(bytes).slice(0, 12));
  return { numerics: String(dump.origin.numerics), digests };
}
