/** The first native source for a kernel that is replaced whole. */
import { findParameterUse, type ParameterField } from '../../ptx/analysis/parameter-fields.js';
import type { Variable } from '../../ptx/syntax/ast.js';
import { blockLimit, type PtxKernel } from '../kernel.js';
import { parameterPlaces } from '../override/check-kernels.js';
import { DEFAULT_MAX_BLOCK } from '../recipe/recipe.js';
import { phaseStub, TILE_HEADERS } from './native-text.js';

const FLOAT_TYPES: Readonly<Partial<Record<string, string>>> = {
  f16: 'f16',
  f32: 'float',
  f64: 'double',
};

export function wholeKernelText({ entry, phases }: PtxKernel): string {
  const { fields } = findParameterUse(entry);
  const structs: string[] = [];
  const parameters = parameterPlaces(entry).map(({ offset, size }, index) => {
    const parameter = entry.parameters[index];
    const isScalar = parameter.alignment === size && size <= 8;
    if (isScalar) return `${typeOf(parameter)} at_${offset}`;
    structs.push(...structText(`Parameter${index}`, parameter, offset, fields), '');
    return `Parameter${index} parameter_${index}`;
  });

  const instance = [
    "  // The original's warp. In a loop, each further visit adds the original's number of warps.",
    '  const Index3 thread = thread_index();',
    '  const uint32_t row_of_block = thread.z * __builtin_amdgcn_workgroup_size_y() + thread.y;',
    '  const int instance = (row_of_block * __builtin_amdgcn_workgroup_size_x() + thread.x) / 32;',
    '',
  ];
  const lines = [
    ...TILE_HEADERS,
    '#include <splice/override.h>',
    '',
    'using namespace splice;',
    '',
    '// Parameters are named for their offsets. One of 64 bits is taken for a pointer.',
    ...structs,
    `SPLICE_KERNEL(${blockLimit(entry) ?? DEFAULT_MAX_BLOCK}) ${entry.name}(`,
    `    ${parameters.join(',\n    ')}) {`,
    ...(phases.length > 0 ? instance : []),
    `${phases.map((phase) => phaseStub(phase)).join('')}  // TODO: store all that the original stores.`,
    '}',
  ];
  return `${lines.join('\n')}\n`;
}

function typeOf({ type, size }: Pick<ParameterField, 'type' | 'size'>): string {
  return FLOAT_TYPES[type] ?? (size === 8 ? 'void*' : `uint${8 * size}_t`);
}

/** A member for each field that the original loads, and padding for the rest. */
function structText(
  name: string,
  { size, alignment }: Variable,
  start: number,
  fields: readonly ParameterField[],
): string[] {
  const members: string[] = [];
  let end = start;
  const padTo = (offset: number): void => {
    if (offset > end) members.push(`  uint8_t unread_${end}[${offset - end}];`);
  };
  for (const field of fields) {
    if (field.offset < end || field.offset + field.size > start + size) continue;
    padTo(field.offset);
    members.push(`  ${typeOf(field)} at_${field.offset};`);
    end = field.offset + field.size;
  }
  padTo(start + size);
  return [`struct __attribute__((packed, aligned(${alignment}))) ${name} {`, ...members, '};'];
}
