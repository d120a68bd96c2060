import fs from 'node:fs';
import { Command, CommanderError } from 'commander';
import { ExitStatus } from '../support/errors.js';
import { packagePath } from '../support/package-root.js';
import { registerRecipeSteps } from './commands/recipe-steps.js';
import { reportFailure } from './report-failure.js';

const EPILOGUE = `
Examples:
  splice port my-port --corpus kernel.ptx   translate a kernel, and check the result
  splice --recipe swin-enc5                 cut, build and check (the same as \`splice check\`)
  splice --recipe my-port.ts --phase 1-3    check a few phases of your own port
  splice inspect kernel.ptx --lines 40-90   see what a cut would have to carry

Exit status: 0 bit-exact or done, 1 mismatch or kernel fault, 2 bad input, 3 could not run,
4 inconclusive: nothing differs, but not all was checked.`;

const PROGRAM_FLAGS = ['-h', '--help', '-V', '--version'];

type Register = (program: Command) => void;

const recipeSteps = async (): Promise<Register> => registerRecipeSteps;

/** In the order of the help. Those that a check does not need are loaded on demand. */
const COMMANDS = new Map<string, () => Promise<Register>>([
  ['port', async () => (await import('./commands/port.js')).registerPort],
  ['check', recipeSteps],
  ['build', recipeSteps],
  ['cut', recipeSteps],
  ['join', async () => (await import('./commands/join.js')).registerJoin],
  ['init', async () => (await import('./commands/init.js')).registerInit],
  ['launch', async () => (await import('./commands/launch.js')).registerLaunch],
  ['package', async () => (await import('./commands/package.js')).registerPackage],
  ['dump', async () => (await import('./commands/dump.js')).registerDump],
  ['compare', async () => (await import('./commands/compare.js')).registerCompare],
  ['capture', async () => (await import('./commands/capture.js')).registerCapture],
  ['run', async () => (await import('./commands/run.js')).registerRun],
  ['corpus', async () => (await import('./commands/corpus.js')).registerCorpus],
  ['inspect', async () => (await import('./commands/inspect.js')).registerInspect],
  ['rebase', async () => (await import('./commands/rebase.js')).registerRebase],
  ['recipes', async () => (await import('./commands/recipes.js')).registerRecipes],
  ['setup', async () => (await import('./commands/setup.js')).registerSetup],
  ['doctor', async () => (await import('./commands/doctor.js')).registerDoctor],
]);

/** With the name of a command, it has only that one. */
export async function createProgram(command = ''): Promise<Command> {
  const manifest = fs.readFileSync(packagePath('package.json'), 'utf8');
  const { version, description } = JSON.parse(manifest) as Record<string, string>;
  const program = new Command('splice')
    .description(description)
    .version(version)
    .addHelpText('after', EPILOGUE)
    .exitOverride();
  const only = COMMANDS.get(command);
  for (const load of only ? [only] : new Set(COMMANDS.values())) (await load())(program);
  return program;
}

/** Sets `process.exitCode`, and never throws. */
export async function runCli(args: readonly string[]): Promise<void> {
  const startsWithOption = args[0]?.startsWith('-') && !PROGRAM_FLAGS.includes(args[0]);
  const words = startsWithOption ? ['check', ...args] : args;
  try {
    const program = await createProgram(words[0]);
    await program.parseAsync(words, { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) {
      // Commander has printed its message already.
      process.exitCode = error.exitCode === 0 ? ExitStatus.done : ExitStatus.badInput;
      return;
    }
    process.exitCode = reportFailure(error, args);
  }
}
