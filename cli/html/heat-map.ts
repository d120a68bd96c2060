import type { StageSample } from '../../oracle/check/samples.js';
import { showValue } from '../../oracle/compare/elements.js';
import { markup, type Markup } from './markup.js';

const TILE = 16;
const MAX_TILES = 24;

/** In steps of the last bit. */
const CLOSE = 16n;

export const LEGEND = markup`<p class="legend"><span></span>equal<span class="near"></span>last bit
<span class="close"></span>up to ${Number(CLOSE)} steps<span class="far"></span>further
<span class="one-sided"></span>written by one side only</p>`;

function heat(reference: bigint | undefined, native: bigint | undefined): string {
  if (reference === native) return '';
  if (reference === undefined || native === undefined) return 'one-sided';
  const steps = reference > native ? reference - native : native - reference;
  if (steps === 1n) return 'near';
  return steps <= CLOSE ? 'close' : 'far';
}

function span(start: number, limit: number): number[] {
  return Array.from({ length: Math.min(TILE, limit - start) }, (_, index) => start + index);
}

function starts(limit: number): number[] {
  return Array.from({ length: Math.ceil(limit / TILE) }, (_, index) => TILE * index);
}

function cell({ stage, reference, native }: StageSample, row: number, column: number): Markup {
  const index = row * stage.columns + column;
  const show = (bits: bigint | undefined): string => {
    const value = showValue(bits, stage);
    return value ? `${value.bits} (${value.number})` : 'never written';
  };
  const values = [
    `row ${row}, column ${column}`,
    `reference ${show(reference[index])}`,
    `native    ${show(native[index])}`,
  ];
  const kind = heat(reference[index], native[index]);
  return markup`<td class="${kind}" data-values="${values.join('\n')}"></td>`;
}

/** A grid for each 16x16 tile of the instance that holds a difference. */
export function heatMaps(sample: StageSample): Markup {
  const { stage, reference, native } = sample;
  const differs = (index: number): boolean => reference[index] !== native[index];
  const tiles = starts(stage.rows)
    .flatMap((top) =>
      starts(stage.columns).map((left) => ({
        rows: span(top, stage.rows),
        columns: span(left, stage.columns),
      })),
    )
    .filter(({ rows, columns }) =>
      rows.some((row) => columns.some((column) => differs(row * stage.columns + column))),
    );

  const figures = tiles.slice(0, MAX_TILES).map(({ rows, columns }) => {
    const lines = rows.map(
      (row) => markup`<tr>${columns.map((column) => cell(sample, row, column))}</tr>`,
    );
    const caption = `rows ${rows[0]}-${rows.at(-1)}, columns ${columns[0]}-${columns.at(-1)}`;
    return markup`<figure><figcaption>${caption}</figcaption><table class="tile">${lines}</table></figure>`;
  });
  const hidden = tiles.length - figures.length;
  const more = hidden > 0 ? markup`<p>${hidden} more tiles differ.</p>` : '';
  return markup`<div class="tiles">${figures}</div>${more}`;
}
