/** The options that several commands share, so that each has one spelling, parser and help text. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import type { LineRange } from '../ptx/syntax/ast.js';
import { DEFAULT_INSTRUCTION_BUDGET } from '../emulator/machine/machine.js';
import { PROFILE_NAMES } from '../emulator/numerics/profile.js';
import { BACKENDS, type Backend } from '../oracle/backends/backend.js';
import { DEFAULT_ARENA_BASE } from '../oracle/dumps/arena.js';
import { DATA_SETS, type DataSet } from '../splicer/recipe/recipe.js';
import type { Tolerance } from '../splicer/recipe/variants.js';
import { DEFAULT_ORIGINAL_SECONDS, MAX_ORIGINAL_SECONDS } from '../splicer/zluda/build-original.js';
import { badInput } from '../support/errors.js';
import { DEFAULT_TARGETS } from '../support/target.js';

const MAX_ARENA_BASE = 2 ** 28;
const MAX_JOBS = 256;
const MAX_SEEDS = 100;
const MAX_PHASE = 100_000;

export const COSTS_OPTION = ['--costs', "print the tables of the native code's counts"] as const;

export interface SharedOptions {
  readonly recipe: string;
  readonly target?: string[];
  readonly corpus?: string;
  readonly lines?: LineRange;
  readonly entry?: string;
  readonly variant?: string;
  readonly tolerance?: Tolerance;
  readonly phase?: string[];
  readonly launch?: string;
  readonly seed?: number[];
  readonly data?: DataSet;
  readonly numerics?: string;
  readonly backend?: Backend;
  readonly jobs?: number;
  readonly maxInstructions?: number;
  readonly zluda?: string;
  readonly zludaSeconds?: number;
  readonly arenaBase?: number;
  readonly json?: boolean;
}

export function integerParser(low: number, high: number): (text: string) => number {
  return (text) => {
    const value = /^\d+(e\d+)?$/.test(text) ? Number(text) : Number.NaN;
    if (value >= low && value <= high) return value;
    throw new InvalidArgumentError(`Give a whole number from ${low} to ${high}.`);
  };
}

export function parseLines(text: string): LineRange {
  const match = /^(\d+)(?:-(\d+))?$/.exec(text);
  const firstLine = Number(match?.[1]);
  const lastLine = Number(match?.[2] ?? firstLine);
  if (firstLine >= 1 && lastLine >= firstLine) return { firstLine, lastLine };
  throw new InvalidArgumentError('Give the first and the last line, such as 2109-2280.');
}

/** A repeated option adds to its list. */
function parseList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())];
}

function parseStages(text: string, earlier: readonly string[] = []): string[] {
  const names = parseList(text).flatMap((item) => {
    if (/^([1-9]\d*(\.[ABC])?|[A-Za-z_]\w*)$/.test(item)) return item;
    const [first, last] = /^(\d+)-(\d+)$/.exec(item)?.slice(1).map(Number) ?? [];
    if (first >= 1 && first <= last && last <= MAX_PHASE) {
      return Array.from({ length: last - first + 1 }, (_, index) => `${first + index}`);
    }
    throw new InvalidArgumentError('Give phases from 1 or stages, such as 1-12,61 or 13.A.');
  });
  return [...earlier, ...names];
}

function parseSeeds(text: string, earlier: readonly number[] = []): number[] {
  const seeds = parseList(text).flatMap((item) => {
    const [first, last = first, ...rest] = item.split('-').map(integerParser(0, 2 ** 32 - 1));
    if (rest.length === 0 && first <= last && last - first < MAX_SEEDS) {
      return Array.from({ length: last - first + 1 }, (_, index) => first + index);
    }
    throw new InvalidArgumentError(`Give seeds such as 7 or 1-4, up to ${MAX_SEEDS} in a range.`);
  });
  return [...earlier, ...seeds];
}

function parseTolerance(text: string, earlier: Tolerance = {}): Tolerance {
  const limits = parseList(text).map((item) => {
    const [, name, limit] = /^(psnr|ulps|share)=(\d+(?:\.\d+)?)$/.exec(item) ?? [];
    if (name) return [name, Number(limit)] as const;
    throw new InvalidArgumentError('Give limits such as psnr=50,ulps=8,share=0.25.');
  });
  return { ...earlier, ...Object.fromEntries(limits) };
}

const OPTIONS: Readonly<Record<keyof SharedOptions, () => Option>> = {
  recipe: () =>
    new Option(
      '--recipe <name>',
      'a bundled recipe, or the path of a .ts file',
    ).makeOptionMandatory(),
  target: () =>
    new Option(
      '--target <names>',
      `Radeons, with commas between them; a recipe's default is ${DEFAULT_TARGETS.join()}`,
    ).argParser(parseList),
  corpus: () =>
    new Option('--corpus <path>', "a PTX file, folder or library in place of the recipe's module"),
  lines: () => new Option('--lines <a-b>', 'an inclusive range of lines').argParser(parseLines),
  entry: () => new Option('--entry <name>', "only this one of the recipe's kernels"),
  variant: () =>
    new Option('--variant <name>', 'a build with other arithmetic: measured, and never bit-exact'),
  tolerance: () =>
    new Option(
      '--tolerance <limits>',
      'gate a variant, such as psnr=50,ulps=8,share=0.25',
    ).argParser(parseTolerance),
  phase: () =>
    new Option('--phase <list>', 'only these stages, such as 1-12,61 or 13.A').argParser(
      parseStages,
    ),
  launch: () => new Option('--launch <dir>', 'a launch folder to run'),
  seed: () =>
    new Option('--seed <list>', "for the recipe's inputs, such as 7 or 1-4 (default: 1)").argParser(
      parseSeeds,
    ),
  data: () => new Option('--data <set>', "only one of the recipe's data sets").choices(DATA_SETS),
  numerics: () =>
    new Option('--numerics <profile>', 'the arithmetic that PTX runs under').choices(PROFILE_NAMES),
  backend: () =>
    new Option(
      '--backend <name>',
      'the emulator (default), an NVIDIA card, or a Radeon through ZLUDA',
    ).choices(BACKENDS),
  jobs: () =>
    new Option(
      '--jobs <n>',
      'threads (default: as many as the work repays, up to one for each core, and 8)',
    ).argParser(integerParser(1, MAX_JOBS)),
  maxInstructions: () =>
    new Option(
      '--max-instructions <n>',
      `per block, before a loop counts as endless (default: ${DEFAULT_INSTRUCTION_BUDGET}, less for a port)`,
    ).argParser(integerParser(1, Number.MAX_SAFE_INTEGER)),
  zluda: () =>
    new Option(
      '--zluda <path>',
      "ZLUDA's zoc or d4r_emit, its folder, or `none` for no module.hsaco around a cut (default: SPLICE_ZLUDA, then PATH, then splice's translation)",
    ),
  zludaSeconds: () =>
    new Option(
      '--zluda-seconds <n>',
      `how long ZLUDA may take to compile the original (default: ${DEFAULT_ORIGINAL_SECONDS})`,
    ).argParser(integerParser(1, MAX_ORIGINAL_SECONDS)),
  arenaBase: () =>
    new Option(
      '--arena-base <n>',
      `the byte at which d4r's arena starts (default: ${DEFAULT_ARENA_BASE})`,
    ).argParser(integerParser(0, MAX_ARENA_BASE)),
  json: () => new Option('--json', 'print JSON instead of text'),
};

export function addOptions(command: Command, names: readonly (keyof SharedOptions)[]): Command {
  for (const name of names) command.addOption(OPTIONS[name]());
  return command;
}

/** For commands that run on one target, where the card does its own arithmetic. */
export function singleTarget({
  target,
  backend,
  numerics,
}: Pick<SharedOptions, 'target' | 'backend' | 'numerics'>): string | undefined {
  if (backend === 'cuda' && (target ?? numerics)) {
    throw badInput('bad-option', '--target and --numerics have no effect on --backend cuda');
  }
  if (target && target.length > 1) throw badInput('bad-option', 'this command takes one --target');
  return target?.[0];
}

/** Undefined without `--arena`. */
export function arenaBaseOf(options: { arena?: boolean; arenaBase?: number }): number | undefined {
  if (options.arena) return options.arenaBase ?? DEFAULT_ARENA_BASE;
  if (options.arenaBase === undefined) return undefined;
  throw badInput('bad-option', '--arena-base needs --arena');
}
