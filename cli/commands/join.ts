import type { Command } from 'commander';
import { joinFolders } from '../../oracle/shards/join-folders.js';
import { verdictOf, worstStatus } from '../../oracle/verdict.js';
import { formatCostTables } from '../costs/text.js';
import { addOptions, COSTS_OPTION, type SharedOptions } from '../options.js';
import { printJson } from '../terminal/json.js';
import { formatInputs, formatTarget } from '../terminal/verdict.js';

interface JoinOptions extends Pick<SharedOptions, 'json'> {
  readonly out?: string;
  readonly costs?: boolean;
}

const EXAMPLE = `
Example:
  splice check --recipe my-port --launch frame --shard 1/2 --shard-by blocks --out shard-1
  splice check --recipe my-port --launch frame --shard 2/2 --shard-by blocks --out shard-2
  splice join shard-1 shard-2 --out build`;

export function registerJoin(program: Command): void {
  const command = program
    .command('join')
    .description('make one verdict of the shards of `check --shard-by blocks`')
    .argument('<shards...>', "each shard's --out folder")
    .option('--out <dir>', 'write the results as a check of all blocks would')
    .option(...COSTS_OPTION)
    .addHelpText('after', EXAMPLE);
  addOptions(command, ['json']).action(join);
}

function join(folders: string[], { out, costs, json }: JoinOptions): void {
  const reports = joinFolders(folders, out);
  const status = worstStatus(reports.map((report) => verdictOf(report).status));
  process.exitCode = status;
  if (json) return printJson({ status, reports, errors: [] });

  const sections = [...new Set(reports.map(({ recipe }) => recipe))].map((recipe) => {
    const own = reports.filter((report) => report.recipe === recipe);
    const targets = own.flatMap((report) => [
      ...formatTarget(report),
      ...(costs ? formatCostTables(report) : []),
    ]);
    return [`recipe  ${recipe}`, '', ...targets, ...formatInputs(own)].join('\n');
  });
  console.log(sections.join('\n\n'));
  if (out !== undefined) console.log(`wrote   ${out}`);
}
