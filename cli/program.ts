import fs from 'node:fs';
import { Command, CommanderError } from 'commander';
import { ExitStatus, messageOf, SpliceError, type Diagnostic } from '../support/errors.js';
import { packagePath } from '../support/package-root.js';
import { registerCompare } from './commands/compare.js';
import { registerCorpus } from './commands/corpus.js';
import { registerDoctor } from './commands/doctor.js';
import { registerDump } from './commands/dump.js';
import { registerInit } from './commands/init.js';
import { registerInspect } from './commands/inspect.js';
import { registerPackage } from './commands/package.js';
import { registerRebase } from './commands/rebase.js';
import { registerRecipeSteps } from './commands/recipe-steps.js';
import { registerRecipes } from './commands/recipes.js';
import { registerRun } from './commands/run.js';
import { registerSetup } from './commands/setup.js';
import { formatDiagnostic } from './terminal/diagnostic.js';
import { printJson } from './terminal/json.js';

const EPILOGUE = `
Examples:
  splice --recipe swin-enc5                 cut, build and check (the same as \`splice check\`)
  splice --recipe my-port.ts --phase 1-3    check a few phases of your own port
  splice inspect kernel.ptx --lines 40-90   see what a cut would have to carry

Exit status: 0 bit-exact or done, 1 mismatch or kernel fault, 2 bad input, 3 could not run.`;

const PROGRAM_FLAGS = ['-h', '--help', '-V', '--version'];

export function createProgram(): Command {
  const manifest = fs.readFileSync(packagePath('package.json'), 'utf8');
  const { version, description } = JSON.parse(manifest) as Record<string, string>;
  const program = new Command('splice')
    .description(description)
    .version(version)
    .addHelpText('after', EPILOGUE)
    .exitOverride();
  registerRecipeSteps(program);
  registerInit(program);
  registerPackage(program);
  registerDump(program);
  registerCompare(program);
  registerRun(program);
  registerCorpus(program);
  registerInspect(program);
  registerRebase(program);
  registerRecipes(program);
  registerSetup(program);
  registerDoctor(program);
  return program;
}

/** Sets `process.exitCode`, and never throws. */
export async function runCli(args: readonly string[]): Promise<void> {
  const startsWithOption = args[0]?.startsWith('-') && !PROGRAM_FLAGS.includes(args[0]);
  try {
    await createProgram().parseAsync(startsWithOption ? ['check', ...args] : args, {
      from: 'user',
    });
  } catch (error) {
    if (error instanceof CommanderError) {
      // Commander has printed its message already.
      process.exitCode = error.exitCode === 0 ? ExitStatus.done : ExitStatus.badInput;
      return;
    }
    const { status, diagnostic } = error instanceof SpliceError ? error : internalError(error);
    if (args.includes('--json')) printJson({ status, error: diagnostic });
    console.error(formatDiagnostic(diagnostic, 'error'));
    process.exitCode = status;
  }
}

/** Node's own status for an uncaught exception is 1, which a gate would read as a mismatch. */
function internalError(error: unknown): { status: ExitStatus; diagnostic: Diagnostic } {
  const diagnostic = {
    code: 'internal-error',
    message: `a bug in splice: ${messageOf(error)}`,
    hint: error instanceof Error ? error.stack : undefined,
  };
  return { status: ExitStatus.cannotRun, diagnostic };
}
