/** Takes the emulator's place in a check or a dump, with a Radeon behind ZLUDA's library. */
import { GUESSED_SAMPLER } from '../../emulator/machine/images/sampling.js';
import { volume, type Launch } from '../../emulator/machine/launch.js';
import { WRITTEN } from '../../emulator/machine/region.js';
import { quoteOutput } from '../../splicer/zluda/locate-error.js';
import { environmentWith, zludaSettings } from '../../splicer/zluda/settings.js';
import { badInput, cannotRun, SpliceError } from '../../support/errors.js';
import { packagePath } from '../../support/package-root.js';
import type { Sequence } from '../check/inputs.js';
import type { KernelSides } from '../check/sides.js';
import type { Venue } from '../check/venue.js';
import { NOTHING_COMPARED } from '../compare/stage-comparison.js';
import type { SideName } from '../report.js';
import { compareBlocks, splitBlocks, trimBlocks } from '../run/grid-taps.js';
import type { RunRequest, RunResult, Side, SideResult } from '../run/request.js';
import { touchedAmong } from '../run/touched-pages.js';
import { requireZludaLibrary } from './zluda-library.js';
import type { RadeonReply, RadeonRun, RadeonTask } from './zluda-process.js';
import { radeonSide, type RadeonSide } from './zluda-sides.js';

const UNSEEN =
  'on a card, which runs no derived launches and shows no races, module variables or cuts that never ran';
const APART = 'each launch ran in a process of its own, which shows no stale prep image';

/** All that can be wrong with the request, before anything is compiled. */
export function checkRadeonRequest(targets: number, numerics: string | undefined): void {
  if (targets !== 1) throw badInput('bad-option', "--backend zluda needs one --target, the card's");
  if (numerics !== undefined) {
    throw badInput('bad-option', '--numerics has no effect on --backend zluda');
  }
  requireZludaLibrary();
}

/** On the card, d4r itself launches the prep and post kernels of an override. */
export class RadeonVenue implements Venue {
  private card = 'a Radeon';

  private constructor(
    private readonly library: string,
    private readonly callees: readonly string[],
    private readonly settings: Record<string, string>,
    private readonly sides: ReadonlyMap<SideName, RadeonSide>,
    readonly omissions: readonly string[],
  ) {}

  static async open(
    { plan, target, sides }: KernelSides,
    sequences: readonly Sequence[],
    codeObject?: Uint8Array,
  ): Promise<RadeonVenue> {
    const library = requireZludaLibrary();
    if (sides.some(({ tapped, program }) => tapped && program.kind === 'gfx')) {
      const message = 'on a card nothing can hand an override its tap buffer: pass --buffers-only';
      throw badInput('bad-option', message);
    }
    const loaded = new Map<SideName, RadeonSide>();
    for (const side of sides)
      loaded.set(side.name, await radeonSide(plan, target, side, codeObject));
    const callees = plan.cuts.map(({ signature }) => signature.callee);
    const omissions = sequences.some(({ length }) => length > 1) ? [UNSEEN, APART] : [UNSEEN];
    return new RadeonVenue(library, callees, zludaSettings(plan.recipe, target), loaded, omissions);
  }

  numerics(): string {
    return this.card;
  }

  async run(request: RunRequest): Promise<RunResult> {
    if (request.blocks.length < volume(request.launch.grid)) {
      throw badInput('bad-option', 'a card runs every block, so --blocks has no effect on it');
    }
    const nothing = request.taps.places.map(() => NOTHING_COMPARED);
    const unfinished = { sides: [], comparisons: nothing, shortfalls: new Map(), stop: undefined };
    const runs: RadeonRun[] = [];
    for (const [index, side] of request.sides.entries()) {
      try {
        runs.push(await this.runSide(side, request));
      } catch (error) {
        if (!(error instanceof SpliceError)) throw error;
        const { status, diagnostic } = error;
        return { ...unfinished, stop: { side: index, status, diagnostic } };
      }
      const shortfalls = runs[0].taps?.shortfalls;
      if (shortfalls?.size) return { ...unfinished, shortfalls };
    }
    const sides = runs.map((run) => sideResult(run, request, this.callees));
    const tapped = runs.flatMap(({ taps }) => taps ?? []);
    const [reference, native] = tapped.map(({ values }) => splitBlocks(values, request.taps));
    const comparisons = compareBlocks(request, reference, native);
    return { ...unfinished, sides, comparisons };
  }

  private async runSide(side: Side, { launch, taps }: RunRequest): Promise<RadeonRun> {
    const loaded = this.sides.get(side.name);
    if (!loaded) throw new Error('this side was not prepared for ZLUDA');
    const { file, text, marker, variables, override } = loaded;
    const { library } = this;
    const task: RadeonTask = {
      library,
      file,
      text,
      marker,
      launch,
      taps: side.tapped ? taps : undefined,
    };
    const script = packagePath('dist', 'oracle', 'backends', 'zluda-process.js');
    const { execaNode } = await import('execa');
    const { ipcOutput, stderr, shortMessage } = await execaNode(script, {
      ipcInput: task,
      env: environmentWith({ ...this.settings, ...variables }),
      extendEnv: false,
      nodeOptions: [],
      reject: false,
    });
    const reply = ipcOutput.at(0) as RadeonReply | undefined;
    const hint = `ZLUDA said:\n${quoteOutput(stderr) || 'nothing'}`;
    if (!reply) throw cannotRun('driver-failed', `the run ended early: ${shortMessage}`, { hint });
    if ('diagnostic' in reply) throw new SpliceError(reply.status, reply.diagnostic);
    if (override !== undefined && !stderr.includes(`-> ${override}`)) {
      // Otherwise the original would be compared with itself.
      throw cannotRun('override-not-used', 'ZLUDA ran the original in place of module.hsaco', {
        location: { file: library },
        hint: `It needs d4r's patch 0004, and --target must name the card.\n${hint}`,
      });
    }
    this.card = reply.card;
    return reply;
  }
}

/** A card reports neither races nor calls, and the verdict says so. */
function sideResult(
  { allocations, taps }: RadeonRun,
  request: RunRequest,
  callees: readonly string[],
): SideResult {
  const keeps = taps && request.keepStages;
  const guesses = request.launch.images.some(({ kind, sampler }) => kind === 'texture' && !sampler);
  return {
    memory: changedBytes(allocations, request.launch),
    variables: [],
    findings: [],
    approximations: guesses ? [GUESSED_SAMPLER] : [],
    calledFunctions: callees,
    instructions: 0,
    rejectedTap: taps?.rejectedTap,
    tailSkippedAt: undefined,
    stages: keeps ? trimBlocks(splitBlocks(taps.values, request.taps), request.taps) : [],
  };
}

/** A card does not say what it wrote, so a byte counts as written if it changed. */
function changedBytes(after: readonly Uint8Array[], launch: Launch): SideResult['memory'] {
  return after.map((bytes, number) => {
    const before = launch.allocations[number].bytes;
    const flags = bytes.map((byte, index) => (byte === before[index] ? 0 : WRITTEN));
    return touchedAmong(`allocation ${number}`, { bytes, flags });
  });
}
