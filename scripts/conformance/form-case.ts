/** Wraps a form in a kernel that loads its operands and stores its results. */
import { defaultBase, type Launch } from '../../emulator/machine/launch.js';
import { Random } from '../../support/random.js';
import { MODULE_HEADER, pointerArguments, type Case, type Column } from './case.js';
import type { Form } from './form.js';
import { sampleRows, type Values, type Width } from './values.js';

const WARP = 32;
const OPERAND_BYTES = 8;
const CELL_BYTES = 16;
const RANDOM_SAMPLES = 96;
const [RESULTS, MEMORY, TEXELS] = [1, 2, 3];

/** `%cell` is 16 bytes of global memory for this thread alone; `tile` is shared by its warp. */
const PRELUDE = `
  .reg .b64 %in, %out, %memory, %image, %cell, %address, %x<4>;
  .reg .b32 %index, %lane, %r<4>;
  .reg .b16 %h<4>;
  .reg .pred %p<2>;
  .shared .align 32 .b8 tile[512];
  ld.param.b64 %in, [operands];
  ld.param.b64 %out, [results];
  ld.param.b64 %memory, [memory];
  ld.param.b64 %image, [image];
  mov.b32 %lane, %tid.x;
  mov.b32 %index, %ctaid.x;
  mad.lo.u32 %index, %index, ${WARP}, %lane;
  mad.wide.u32 %cell, %index, ${CELL_BYTES}, %memory;`;

/** @param depth Multiplies the number of random samples. */
export function caseOfForm(form: Form, depth: number): Case {
  const rows = rowsOf(form, depth);
  const results = resultColumns(form.outputs, rows.length);
  const resultBytes = results.reduce((sum, column) => sum + column.elementBytes * column.count, 0);
  const operands = new Uint8Array(BigUint64Array.from(rows.flat()).buffer);
  const memory = form.memory ?? new Uint8Array(CELL_BYTES * rows.length);
  const launch: Launch = {
    kernel: 'form',
    grid: [rows.length / WARP, 1, 1],
    block: [WARP, 1, 1],
    dynamicSharedBytes: 0,
    ...pointerArguments([operands, new Uint8Array(resultBytes), memory], 1),
    images: [],
  };
  return {
    name: form.name,
    ptx: kernelText(form, results),
    launch: withImage(launch, form),
    columns: [...results, ...memoryColumns(form)],
    rows,
    approximation: form.approximation,
  };
}

const recentRows: { inputs: readonly Values[]; count: number; rows: bigint[][] }[] = [];

/** Forms with like operands get the same samples, so their recorded results compress together. */
function rowsOf(
  { inputs, randomSamples = RANDOM_SAMPLES, isOneWarp }: Form,
  depth: number,
): bigint[][] {
  const count = isOneWarp ? WARP : randomSamples * depth;
  const known = recentRows.find(
    (entry) =>
      entry.count === count &&
      entry.inputs.length === inputs.length &&
      entry.inputs.every((values, index) => values === inputs[index]),
  );
  if (known) return known.rows;
  const rows = sampleRows(inputs, count, new Random(1)).slice(isOneWarp ? -WARP : 0);
  recentRows.push({ inputs, count, rows });
  return rows;
}

function resultColumns(outputs: readonly Width[], count: number): Column[] {
  let end = 0;
  return outputs.map((width, index) => {
    const elementBytes = Math.ceil(width / 8);
    const offset = end;
    end += elementBytes * count;
    return { name: `%d${index}`, allocation: RESULTS, offset, elementBytes, count };
  });
}

function memoryColumns({ memory, image }: Form): Column[] {
  const words = (name: string, allocation: number, { length }: Uint8Array): Column[] => [
    { name, allocation, offset: 0, elementBytes: 4, count: length / 4 },
  ];
  if (memory) return words('memory', MEMORY, memory);
  return image?.kind === 'surface' ? words('texels', TEXELS, image.texels) : [];
}

function withImage(launch: Launch, { image }: Form): Launch {
  if (!image) return launch;
  const { kind, sampler, shape, texels } = image;
  return {
    ...launch,
    allocations: [...launch.allocations, { base: defaultBase(TEXELS), bytes: texels }],
    images: [
      { argumentOffset: 8 * TEXELS, kind, sampler, image: { allocation: TEXELS, ...shape } },
    ],
  };
}

function kernelText({ inputs, outputs, body }: Form, results: readonly Column[]): string {
  const statements = [
    PRELUDE,
    `mad.wide.u32 %in, %index, ${OPERAND_BYTES * inputs.length}, %in;`,
    ...inputs.map(({ width }, index) => loadOperand(`%a${index}`, width, OPERAND_BYTES * index)),
    ...outputs.map((width, index) => declareResult(`%d${index}`, width)),
    body,
    ...outputs.map((width, index) => storeResult(results[index], width)),
  ];
  const parameters = ['operands', 'results', 'memory', 'image'].map(
    (name) => `.param .b64 ${name}`,
  );
  const entry = `.visible .entry form(${parameters.join(', ')})`;
  return `${MODULE_HEADER}${entry}\n{${statements.join('\n  ')}\n  ret;\n}\n`;
}

function registerType(width: Width): string {
  return width === 1 ? 'pred' : `b${width}`;
}

function loadOperand(name: string, width: Width, offset: number): string {
  const load =
    width === 1
      ? `ld.global.b32 %r0, [%in+${offset}]; setp.ne.b32 ${name}, %r0, 0;`
      : `ld.global.b${width} ${name}, [%in+${offset}];`;
  return `.reg .${registerType(width)} ${name}; ${load}`;
}

function declareResult(name: string, width: Width): string {
  return `.reg .${registerType(width)} ${name}; mov.${registerType(width)} ${name}, 0;`;
}

function storeResult({ name, offset, elementBytes }: Column, width: Width): string {
  const store =
    width === 1
      ? `selp.b32 %r0, 1, 0, ${name}; st.global.b8 [%address+${offset}], %r0;`
      : `st.global.b${width} [%address+${offset}], ${name};`;
  return `mad.wide.u32 %address, %index, ${elementBytes}, %out; ${store}`;
}
