import fs from 'node:fs';
import { findEntryModule } from '../corpus/lookup.js';
import type { Finding } from '../emulator/machine/findings.js';
import type { Launch } from '../emulator/machine/launch.js';
import { describeProfile, parseProfile } from '../emulator/numerics/profile.js';
import { reachOf } from '../emulator/ptx/layout/reach.js';
import { readCodeObject } from '../emulator/rdna/code-object.js';
import { ElfFile } from '../emulator/rdna/object/elf.js';
import type { PtxFunction, PtxModule } from '../ptx/syntax/ast.js';
import { locationOf } from '../ptx/syntax/location.js';
import { doubtfulEventsIn } from '../ptx/zluda/doubtful-forms.js';
import { doubtsAbout, holdsOn } from '../ptx/zluda/doubts.js';
import { layOutTaps } from '../splicer/taps/tap-table.js';
import { sha256 } from '../support/cache.js';
import { badInput, cannotRun, SpliceError, type SourceLocation } from '../support/errors.js';
import { readInput } from '../support/files.js';
import { parseTarget, type Target } from '../support/target.js';
import type { Backend } from './backends/backend.js';
import { runOnCard, withCard } from './backends/cuda-driver.js';
import type { RunOptions } from './check/kernel-runs.js';
import { variableOf } from './check/variable-of.js';
import type { Outcome } from './launch-folder/expected.js';
import { sampleBlocks } from './run/sample-blocks.js';
import { bytesAfter } from './run/touched-pages.js';
import { gfxSpec, type ProgramSpec } from './run/program-spec.js';
import { withRunner } from './run/runner.js';

export interface ReplayOptions extends RunOptions {
  /** For the `zluda` and `wmma` profiles. */
  readonly target?: string;
  readonly backend?: Backend;
  readonly jobs?: number;
  /** Runs code for which the `zluda` profile may give other bytes than ZLUDA. */
  readonly allowDoubts?: boolean;
}

export interface Replay extends Outcome {
  /** The profile, processor or card that gave the bytes. */
  readonly numerics: string;
  readonly findings: readonly Finding[];
  readonly approximations: readonly string[];
  /** Warp instructions executed. A card does not count them. */
  readonly instructions: number | undefined;
}

/** Runs one launch of an AMD code object, or of the PTX in a file, folder or library. */
export async function replay(
  path: string,
  launch: Launch,
  options: ReplayOptions,
): Promise<Replay> {
  if (options.backend === 'zluda') {
    throw badInput(
      'bad-option',
      "--backend zluda takes a recipe's settings; it serves `check` and `dump`",
    );
  }
  const codeObject = codeObjectAt(path);
  if (options.backend === 'cuda') {
    if (codeObject) {
      throw badInput('bad-option', '--backend cuda runs PTX, and this is Radeon code', {
        location: { file: path },
      });
    }
    const { module } = await findEntryModule(path, launch.kernel);
    const unknown = { findings: [], approximations: [], instructions: undefined };
    return withCard((card) => {
      const allocations = runOnCard(card, card.loadModule(module), launch);
      return { numerics: card.description.name, allocations, variables: new Map(), ...unknown };
    });
  }

  const program = codeObject
    ? gfxSpec(
        await readCodeObject(codeObject, path),
        `${sha256(codeObject)} ${path}`,
        launch.kernel,
      )
    : await ptxSpec(path, launch, options);
  const request = {
    sides: [{ name: 'reference', program, tapped: false }] as const,
    launch,
    blocks: sampleBlocks(launch.grid),
    taps: layOutTaps([], [], () => 0),
    keepStages: false,
    instructionBudget: options.maxInstructions,
  };
  const { sides, stop } = await withRunner(options.jobs, (runner) =>
    runner.run(request, (done, total) =>
      options.onProgress?.('running', { done, total, unit: 'blocks' }),
    ),
  );
  if (stop) throw new SpliceError(stop.status, stop.diagnostic);

  const [{ memory, findings, approximations, instructions }] = sides;
  const variables = (launch.variables ?? [])
    .filter(({ name }) => sides[0].variables.some((writable) => writable.name === name))
    .map(({ name, bytes }) => [name, variableOf(sides[0], name, bytes.length).bytes] as const);
  const isZluda = program.kind === 'ptx' && program.profile.name === 'zluda';
  const event = doubtfulEventsIn(approximations).at(0);
  if (isZluda && !options.allowDoubts && event) {
    throw modelInDoubt(`the launch has ${event}`, { file: path });
  }
  return {
    numerics: program.kind === 'ptx' ? describeProfile(program.profile) : program.object.processor,
    allocations: launch.allocations.map((before, number) => bytesAfter(memory[number], before)),
    variables: new Map(variables),
    findings,
    approximations,
    instructions,
  };
}

function codeObjectAt(path: string): Uint8Array | undefined {
  if (!fs.statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
  const bytes = readInput(path);
  return new ElfFile(bytes).isAmdGpu ? bytes : undefined;
}

function modelInDoubt(message: string, location: SourceLocation): SpliceError {
  return cannotRun('model-in-doubt', message, {
    location,
    hint: "The zluda profile may give other bytes than ZLUDA here. Run zoc's code object instead, or pass --allow-doubts.",
  });
}

function refuseDoubts(module: PtxModule, entry: PtxFunction, target: Target): void {
  const doubt = doubtsAbout(module, [...reachOf(entry).functions], false).find(holdsOn(target));
  if (doubt) throw modelInDoubt(doubt.message, locationOf(module, doubt.instructions[0]));
}

async function ptxSpec(path: string, launch: Launch, options: ReplayOptions): Promise<ProgramSpec> {
  const target = options.target === undefined ? undefined : parseTarget(options.target);
  const profile = parseProfile(options.numerics ?? (target ? 'zluda' : 'sm_90'), { target });
  const { module, entry, hashes } = await findEntryModule(path, launch.kernel);
  if (profile.name === 'zluda' && !options.allowDoubts) refuseDoubts(module, entry, profile.target);
  const { file, text } = module;
  const key = JSON.stringify([hashes.sha256, file, entry.name, profile]);
  return { kind: 'ptx', key, file, text, entry: entry.name, profile, skipsImageTail: false };
}
