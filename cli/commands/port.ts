import { Option, type Command } from 'commander';
import type { RecipeResult } from '../gate/result.js';
import { runRecipes, type GoalOptions } from '../gate/run-recipes.js';
import { addOptions, parseLines } from '../options.js';
import { checkFamily, unchecked } from '../port/family.js';
import { writePort, type PortRequest, type WrittenPort } from '../port/write-port.js';
import { formatDiagnostic, shortPath } from '../terminal/diagnostic.js';
import { addCheckOptions, checkUsage, finishGate, type GateOptions } from './recipe-steps.js';

type PortOptions = PortRequest & Omit<GateOptions, keyof PortRequest>;

const EXAMPLES = `
Examples:
  splice port my-layer --corpus library.dll --entry my_kernel --launch captured
  splice port my-range --corpus library.dll --entry my_kernel --phase 1-12 --emit-source
  splice port my-family --corpus libggml-cuda.so --match mul_mat_q --launch captures`;

export function registerPort(program: Command): void {
  const phase = new Option('--phase <a-b>', 'only these phases, instead of the whole kernel');
  const match = new Option('--match <text>', 'every entry whose symbol or C++ name contains this');
  const command = program
    .command('port')
    .description('translate a kernel or a range to native code, write its recipe, and check it')
    .argument('<name>', 'the folder of the port')
    .requiredOption('--corpus <path>', 'the PTX file, folder or library that defines the kernel')
    .option('--entry <name>', 'its symbol or C++ name; not needed if there is only one')
    .addOption(match.conflicts(['entry', 'phase', 'lines']))
    .addOption(phase.argParser(parseLines).conflicts('lines'))
    .option('--emit-source', 'keep the translation as native.hip, to tune it by hand')
    .option('--out <dir>', 'write the results to <dir>/<target>/')
    .addHelpText('after', EXAMPLES);
  addCheckOptions(addOptions(command, ['lines', 'launch', 'target', 'json'])).action(port);
}

async function port(folder: string, options: PortOptions): Promise<void> {
  // The recipe holds what these say.
  const own = {
    corpus: undefined,
    entry: undefined,
    phase: undefined,
    lines: undefined,
    launch: undefined,
  };
  checkUsage({ ...options, ...own, recipe: [folder] });
  const written = await writePort(folder, options);
  if (!options.json) for (const file of written.written) console.log(`wrote   ${shortPath(file)}`);

  const check = { ...options, ...own, recipe: [written.recipeFile] };
  const results =
    options.match === undefined
      ? await checkOne(written, check)
      : await checkFamily(written, check);
  await finishGate(results, check);
}

/** A launch that is still to be filled in would fail, and the port would get the blame. */
async function checkOne(
  { entries, launched }: WrittenPort,
  options: GoalOptions,
): Promise<RecipeResult[]> {
  const [entry] = entries;
  if (launched.has(entry)) return runRecipes('check', options);
  const built = await runRecipes('build', options);
  const error = unchecked(entry);
  console.error(formatDiagnostic(error.diagnostic, 'error'));
  return [...built, { name: entry, error }];
}
