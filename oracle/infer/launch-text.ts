/** An inferred launch as fields of a recipe. */
import { bufferName, FILLS, isBuffer, type Guess, type GuessedParameter } from './guess.js';

/** They use `buffer`, `scalar` and `seededLaunch`, and a constant `entry`. */
export function inferredLaunchLines(guess: Guess): string[] {
  const { parameters } = guess;
  // The other data sets change nothing in a buffer that has its own `values`.
  const readsSeeded = parameters.some((each) => isBuffer(each) && !each.fill && !each.isOutput);
  return [
    `  dataSets: ${readsSeeded ? "['gentle', 'harsh', 'edge']" : "['gentle']"},`,
    '  // Inferred from the PTX. Where your program launches it otherwise, correct this.',
    '  launch: seededLaunch({',
    '    kernel: entry,',
    '    inferred: true,',
    `    grid: [${guess.grid.join(', ')}],`,
    `    block: [${guess.block.join(', ')}],`,
    ...(guess.dynamicSharedBytes ? [`    dynamicSharedBytes: ${guess.dynamicSharedBytes},`] : []),
    `    parameterBytes: ${guess.parameterBytes},`,
    '    parameters: [',
    ...parameters.map((each) => `      ${parameterText(each)}, // line ${each.line}`),
    '    ],',
    '  }),',
  ];
}

function parameterText(parameter: GuessedParameter): string {
  const { offset, type } = parameter;
  if (!isBuffer(parameter)) return `scalar('${type}', ${parameter.value}, { offset: ${offset} })`;
  const values = parameter.fill ? `, values: ${FILLS[parameter.fill].text}` : '';
  return `buffer('${bufferName(parameter)}', '${type}', ${parameter.count}, { offset: ${offset}${values} })`;
}
