import type { Command } from 'commander';
import { ExitStatus } from '../../support/errors.js';
import type { ToolReport } from '../doctor/tools.js';
import { addOptions, type SharedOptions } from '../options.js';
import { colors } from '../terminal/colors.js';
import { printJson } from '../terminal/json.js';

export function registerDoctor(program: Command): void {
  const command = program
    .command('doctor')
    .description('report each tool that splice can use, what it enables and how to get it');
  addOptions(command, ['zluda', 'json']).action(doctor);
}

async function doctor({ zluda, json }: Pick<SharedOptions, 'zluda' | 'json'>): Promise<void> {
  const { surveyTools } = await import('../doctor/tools.js');
  const tools = await surveyTools(zluda);
  const isUsable = tools.every(({ required, found }) => found || !required);
  const status = isUsable ? ExitStatus.done : ExitStatus.cannotRun;
  process.exitCode = status;
  if (json) return printJson({ status, tools });
  const width = Math.max(...tools.map(({ name }) => name.length));
  for (const tool of tools) {
    const details = [
      `enables ${tool.enables}`,
      ...(tool.problem ? [tool.problem] : []),
      ...(tool.found ? [] : [`to get it: ${tool.howToGet}`]),
    ];
    console.log(`${colors.bold(tool.name.padEnd(width))}  ${describeState(tool)}`);
    for (const detail of details) console.log(`${' '.repeat(width)}  ${detail}`);
  }
}

function describeState({ found, required, version, path }: ToolReport): string {
  if (found) return `${colors.green(version ?? 'found')} (${path})`;
  return required ? colors.red('missing') : colors.yellow('not found (optional)');
}
