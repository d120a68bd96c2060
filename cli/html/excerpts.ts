import type { StageSample } from '../../oracle/check/samples.js';
import type { SplicePlan } from '../../splicer/plan.js';
import { readInput } from '../../support/files.js';
import { shortPath } from '../terminal/diagnostic.js';
import { markup, type Markup } from './markup.js';

const CONTEXT_LINES = 14;
const MAX_LINES = 200;

/** The marked lines with some around them. */
function excerpt(file: string, text: string, marked: readonly number[]): Markup {
  const lines = text.split(/\r\n|\r|\n/);
  const first = Math.max(Math.min(...marked) - CONTEXT_LINES, 1);
  const last = Math.min(Math.max(...marked) + CONTEXT_LINES, first + MAX_LINES - 1);
  const shown = lines.slice(first - 1, last).map((line, index) => {
    const numbered = `${String(first + index).padStart(6)}  ${line}\n`;
    return marked.includes(first + index) ? markup`<mark>${numbered}</mark>` : numbered;
  });
  return markup`<figure><figcaption>${shortPath(file)}</figcaption><pre>${shown}</pre></figure>`;
}

/** The stage's PTX beside the native code around its tap. */
export function sourcesOf(
  { source, recipe, translation }: SplicePlan,
  { stage, tap }: StageSample,
): Markup {
  const { firstLine, lastLine } = stage.lines;
  const length = Math.min(lastLine - firstLine + 1, MAX_LINES);
  const ptxLines = Array.from({ length }, (_, index) => firstLine + index);
  const { file, line = 1 } = tap ?? { file: recipe.native.source };
  const native = translation ? '' : excerpt(file, readInput(file).toString(), [line]);
  return markup`<div class="sources">${excerpt(source.file, source.text, ptxLines)}${native}</div>`;
}
