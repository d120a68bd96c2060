/**
 * Mutants whose machine code differs from the port's, yet which compute the same on every input that
 * the recipe allows. The reasons are model-labelled: argued from the source, and not proved.
 */

const REGROUPED = 'the same sum of integers, in another order';
const SCHEDULING = 'the branch holds only a hint for the scheduler';
const DEAD_TURN =
  'the extra turn is dead: with LLVM 22 the IR gains only two unused empty asm calls';
const ONE_GROUP = 'enc0 has one group of waves, which does all the work';
const SAME_ROWS = 'every row of the tile holds the same vector';
const SAME_LANES = 'every lane of the wave holds the same value';
const UNUSED_ROOM = 'it only sets aside room that this layer does not use';

/** The place is a file, with a line where the edited text alone would not name the mutant. */
export const EQUIVALENT: readonly (readonly [place: string, edited: string, reason: string])[] = [
  [
    'swin/enc5-memory.h',
    'return {(image + 222144) + ((10304 * index) + ((index > 0 ? 320 : 0)))};',
    REGROUPED,
  ],
  [
    'swin/enc5-memory.h',
    'return {(image) + ((222144) + (10304 * index)) + (index > 0 ? 320 : 0)};',
    REGROUPED,
  ],
  [
    'swin/enc5-memory.h',
    'return load_fragment<Fp8Tile>(Fragment::b, (start) + ((fragment_bytes * fragment) + (bias_bytes)));',
    REGROUPED,
  ],
  [
    'swin/enc5-memory.h',
    'const GlobalBytes start = (image) + ((320) + (27648 * index));',
    REGROUPED,
  ],
  ['swin/enc5.hip:154', 'for (int block = 0; block <= channel_blocks; ++block)', DEAD_TURN],
  ['swin/enc5.hip:190', 'for (int block = 0; block <= channel_blocks; ++block)', DEAD_TURN],
  ['swin/enc5.hip:181', 'if (true)', SCHEDULING],
  ['swin/enc5.hip', 'if (column != 0)', SCHEDULING],
  [
    'swin/enc5.hip',
    'uint32_t shared, uint32_t (&logits)[4]) { shared = 0;',
    "the kernel's only array lies at offset 0",
  ],
  ['pwin/prep.h', 'if (wave >= vector.to.tiles || tile_row() == 0)', SAME_ROWS],
  ['pwin/prep.h', 'if (wave >= vector.to.tiles)', SAME_ROWS],
  [
    'pwin/prep.h',
    'const Tile values = load_row<Tile>((source) + ((vector.from) + (weights::vector_bytes(wave))));',
    REGROUPED,
  ],
  [
    'pwin/weights.h',
    '(k % 2 * k_stride) + ((k / 2 * pair_stride) + (column % run_length * column_stride));',
    REGROUPED,
  ],
  ['pwin/attention.h', 'if constexpr (groups >= 1) {', ONE_GROUP],
  ['pwin/attention.h:150', 'if (true)', ONE_GROUP],
  ['pwin/mlp.h:31', 'if (true)', ONE_GROUP],
  [
    'pwin/layers.h',
    'return {int(index / group_waves / groups), int(index % group_waves)};',
    ONE_GROUP,
  ],
  ['pwin/image.h', 'constexpr uint32_t headed = (true) ? output_tiles : 0;', UNUSED_ROOM],
  ['pwin/image.h', 'constexpr uint32_t expanded = (true) ? patch_tiles : 0;', UNUSED_ROOM],
  [
    'pwin/lds.h',
    'constexpr uint32_t values = keys + ((true) ? KeyMatrix::bytes : 0);',
    UNUSED_ROOM,
  ],
  ['gemma/matrix.h', 'if (lane_index() != 0)', SAME_LANES],
  ['gemma/block.h:47', 'if (true)', SAME_LANES],
  ['gemma/argmax.h:50', 'if (true) {', 'every thread of the block holds the same choice'],
  ['gemma/argmax.h:68', 'if (thread() != 0)', 'the block has two threads, and either may do it'],
  [
    'gemma/attention.h',
    'Softmax softmax = {lowest, 1};',
    'the first key multiplies the sum by 0, or by a NaN',
  ],
];
