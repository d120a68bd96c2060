/** What zoc's machine code gives for a case, on the gfx emulator. */
import { runLaunch } from '../../../emulator/machine/machine.js';
import { readCodeObject, type CodeObject } from '../../../emulator/rdna/code-object.js';
import { gfxProgram } from '../../../emulator/rdna/program.js';
import { findEntry } from '../../../ptx/syntax/functions.js';
import { parsePtx } from '../../../ptx/syntax/parse.js';
import { isStrictModule } from '../../../ptx/zluda/strict-mode.js';
import { applyEdits } from '../../../splicer/edits.js';
import { instructionsOf, kernelAlone } from '../../../splicer/zluda/kernel-text.js';
import { respell } from '../../../splicer/zluda/respell.js';
import { messageOf } from '../../../support/errors.js';
import { columnBytes, MODULE_HEADER, type Case } from '../case.js';
import { compileEach, runZoc, type Zoc } from './zoc.js';

export type Columns = readonly Uint8Array[];

/** A string says why the gfx emulator did not finish. Undefined if zoc gives no kernel. */
export type ZocResult = Columns | string | undefined;

const KERNELS_PER_MODULE = 32;
/** A lock that lanes of one wave contend for never opens. */
const LIMITS = { instructionBudget: 2_000_000 };

export async function zocResults(zoc: Zoc, cases: readonly Case[]): Promise<ZocResult[]> {
  const results = new Map<Case, ZocResult>();
  const together = cases.filter(canShareModule);
  const batches = [
    ...cases.filter((each) => !together.includes(each)).map((each) => [each]),
    ...together.flatMap((_, first) =>
      first % KERNELS_PER_MODULE === 0 ? [together.slice(first, first + KERNELS_PER_MODULE)] : [],
    ),
  ];
  for (const batch of batches) {
    const objects = new Map<Uint8Array, CodeObject>();
    for (const [index, { bytes, kernel }] of (await build(zoc, batch)).entries()) {
      if (bytes && !objects.has(bytes)) objects.set(bytes, await readCodeObject(bytes, 'k.elf'));
      results.set(batch[index], bytes && run(batch[index], objects.get(bytes), kernel));
    }
  }
  return cases.map((each) => results.get(each));
}

/** Only a form's kernel can. One that is expected to be strict would only have to be split off. */
function canShareModule({ rows, ptx }: Case): boolean {
  return rows !== undefined && !isStrictModule(parsePtx(ptx, 'case.ptx'), false);
}

interface Built {
  readonly bytes: Uint8Array | undefined;
  readonly kernel: string;
}

/** As a check would hand it over, but without the helpers, which are not ZLUDA's code. */
function textForZoc({ ptx, launch: { kernel } }: Case): string {
  const module = parsePtx(ptx, 'case.ptx');
  const edits = respell(module, instructionsOf(findEntry(module, kernel)));
  return kernelAlone(applyEdits(ptx, edits), 'case.ptx', kernel);
}

async function build(zoc: Zoc, cases: readonly Case[]): Promise<Built[]> {
  const texts = cases.map(textForZoc);
  if (cases.length === 1) {
    return [{ bytes: (await runZoc(zoc, texts[0])).codeObject, kernel: cases[0].launch.kernel }];
  }
  const renamed = texts.map((text, index) =>
    text.replace(MODULE_HEADER, '').replace('.entry form', `.entry form${index}`),
  );
  const objects = await compileEach(zoc, renamed);
  return objects.map((bytes, index) => ({ bytes, kernel: `form${index}` }));
}

function run({ launch, columns }: Case, object: CodeObject | undefined, kernel: string): ZocResult {
  if (!object?.kernels.some(({ name }) => name === kernel)) return undefined;
  try {
    const { allocations } = runLaunch(gfxProgram(object, kernel), { ...launch, kernel }, LIMITS);
    return columns.map((column) => columnBytes(allocations, column));
  } catch (error) {
    return messageOf(error);
  }
}
