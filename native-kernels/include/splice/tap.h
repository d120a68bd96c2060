// Taps hand intermediate values to splice, which compares them with the original kernel's.
// A value's key is (block, stage, instance, row, column); which lane or wave holds it is free.
// In the release build (SPLICE_TAPS=0) taps compile to nothing.
#pragma once

#include <splice/device.h>
#include <splice/tap-visits.h>

namespace splice {

enum class StageKind : uint32_t { accumulators, operand_a, operand_b, operand_c, named, count };

struct Stage {
  uint32_t slot;
  // Where the stage was named, so that a bad tap is reported at its line.
  uint32_t line;
  // See `of_block`.
  bool names_block = false;
  uint32_t block = 0;
};

__device__ constexpr Stage make_stage(StageKind kind, int number, uint32_t line) {
  return {uint32_t(number) * uint32_t(StageKind::count) + uint32_t(kind), line};
}

// The final accumulators of a phase. Phases count from 1, as `splice inspect` lists them.
__device__ constexpr Stage phase(int number, uint32_t line = __builtin_LINE()) {
  return make_stage(StageKind::accumulators, number, line);
}

// A phase's operands (M x K, K x N and M x N), compared when a recipe asks for "13.A" and so on.
__device__ constexpr Stage phase_a(int number, uint32_t line = __builtin_LINE()) {
  return make_stage(StageKind::operand_a, number, line);
}

__device__ constexpr Stage phase_b(int number, uint32_t line = __builtin_LINE()) {
  return make_stage(StageKind::operand_b, number, line);
}

__device__ constexpr Stage phase_c(int number, uint32_t line = __builtin_LINE()) {
  return make_stage(StageKind::operand_c, number, line);
}

// For a kernel whose blocks are not the original's (`blockOrder: 'own'`): the stage as the
// original's block of this number holds it. Blocks are counted with x fastest.
__device__ constexpr Stage of_block(Stage stage, uint32_t block) {
  return {stage.slot, stage.line, true, block};
}

#if SPLICE_TAPS

namespace detail {

// The host fills this table before a launch. splicer/taps/tap-table.ts is its other half.
struct TapSlot {
  uint32_t offset;
  // Zero if the stage exists but is not being compared.
  uint32_t instances;
  uint32_t rows;
  uint32_t columns;
  // Zero if there is no such stage.
  uint32_t element_bytes;
  // Raised by the reference side when it needs more instances.
  uint32_t instances_needed;
  // Where the native side tapped the stage's first element, which a mismatch points to.
  uint32_t line;
};

struct TapTable {
  uint64_t values;
  uint64_t block_stride[3];
  // The last tap that fitted no slot: line and slot, then instance, row and column.
  uint64_t rejected[2];
  uint32_t slot_count;
  // Zero if the buffer holds only the running block.
  uint32_t block_count;
  TapSlot slots[1];
};

extern "C" {
__attribute__((weak, constant)) uint64_t splice_tap_table;
}

// All that a tap reads of the table is constant, and saying so makes the loads scalar.
using ConstantTable = __attribute__((address_space(4))) const TapTable*;

SPLICE_INLINE SPLICE_GLOBAL TapTable* writable_table() {
  return reinterpret_cast<SPLICE_GLOBAL TapTable*>(splice_tap_table);
}

SPLICE_INLINE void reject_tap(Stage stage, int instance, int row, int column) {
  auto* table = writable_table();
  const uint64_t where = uint64_t(stage.slot) << 32 | stage.line;
  const uint64_t key = uint64_t(instance) << 32 | uint32_t(row) << 16 | uint16_t(column);
  // An atomic store is a plain one on gfx11, and would be reported as a race.
  __atomic_exchange_n(&table->rejected[0], where, __ATOMIC_RELAXED);
  __atomic_exchange_n(&table->rejected[1], key, __ATOMIC_RELAXED);
}

SPLICE_INLINE bool in_any_lane(bool holds) {
  return __builtin_amdgcn_ballot_w64(holds) != 0;
}

SPLICE_INLINE uint64_t block_values(ConstantTable table, Stage stage) {
  if (stage.names_block)
    return table->values + table->block_stride[0] * stage.block;
  const Index3 block = block_index();
  return table->values + table->block_stride[0] * block.x + table->block_stride[1] * block.y +
         table->block_stride[2] * block.z;
}

// For code that knows a stage's shape, and stores all of an instance itself. It gives 0 if the
// stage is not being compared.
SPLICE_INLINE uint64_t instance_address(Stage stage, uint32_t instance) {
  const auto table = reinterpret_cast<ConstantTable>(splice_tap_table);
  const auto* slot = table->slots + (stage.slot < table->slot_count ? stage.slot : 0);
  if (slot->instances == 0)
    return 0;
  const uint64_t start = block_values(table, stage) + slot->offset;
  const uint32_t bytes = slot->rows * slot->columns * slot->element_bytes;
#ifdef SPLICE_COUNTED_SLOTS
  if (is_counted(stage.slot)) {
    const auto counts =
        reinterpret_cast<SPLICE_GLOBAL VisitCount*>(start + slot->instances * bytes);
    instance = running_instance(counts, instance);
  }
#endif
  if (instance < slot->instances)
    return start + instance * bytes;
  reject_tap(stage, instance, 0, 0);
  return 0;
}

} // namespace detail

// Taps values[i] at (row + i * row_step, column + i * column_step).
template <typename T, int N>
SPLICE_INLINE void tap_strided(Stage stage, int instance, int row, int column, int row_step,
                               int column_step, const T (&values)[N]) {
  const auto table = reinterpret_cast<detail::ConstantTable>(detail::splice_tap_table);
  // Slot 0 is never a stage.
  const auto* slot = table->slots + (stage.slot < table->slot_count ? stage.slot : 0);
  const uint32_t instances = slot->instances;
  const uint32_t rows = slot->rows;
  const uint32_t columns = slot->columns;
  const uint32_t element_bytes = slot->element_bytes;
  // Outside any branch, all taps of a kernel share this sum.
  const uint64_t block_values = detail::block_values(table, stage);
  const uint32_t stage_offset = slot->offset;
#ifdef SPLICE_COUNTED_SLOTS
  if (detail::is_counted(stage.slot) && instances != 0) {
    // The counts follow the stage's values.
    const uint32_t offset = stage_offset + instances * rows * columns * element_bytes;
    const auto counts = reinterpret_cast<SPLICE_GLOBAL detail::VisitCount*>(block_values + offset);
    instance = detail::running_instance(counts, instance);
  }
#endif

  const uint32_t last_row = row + (N - 1) * row_step;
  const uint32_t last_column = column + (N - 1) * column_step;
  const bool fits = element_bytes == sizeof(T) && uint32_t(instance) < instances &&
                    uint32_t(row) < rows && last_row < rows && uint32_t(column) < columns &&
                    last_column < columns &&
                    (!stage.names_block || stage.block < table->block_count);
  // A block's values take less than 4 GiB, and offsets of 32 bits need far fewer instructions.
  auto* start = reinterpret_cast<SPLICE_GLOBAL char*>(block_values);
  const uint32_t element = (instance * rows + row) * columns + column;
  const uint32_t first = stage_offset + element * uint32_t(sizeof(T));
  const auto store = [&](uint32_t offset, int index, T value) {
    reinterpret_cast<SPLICE_GLOBAL T*>(start + offset)[index] = value;
  };
  const auto store_all = [&] {
#pragma unroll
    for (int i = 0; i < N; ++i) {
      // Only as an index do neighbours in a row become one wide store.
      if (row_step == 0)
        store(first, i * column_step, values[i]);
      else
        store(first + i * (row_step * columns + column_step) * uint32_t(sizeof(T)), 0, values[i]);
    }
  };

  // One branch that the whole wave takes is much faster to emulate than several that lanes take.
  const bool is_first = row == 0 && column == 0;
  if (!detail::in_any_lane(!fits || is_first))
    return store_all();
  if (!fits) {
    const bool is_left_out = element_bytes != 0 && instances == 0;
    if (!is_left_out)
      detail::reject_tap(stage, instance, row, column);
    return;
  }
  auto* slots = detail::writable_table()->slots;
  if (is_first)
    __atomic_fetch_max(&slots[stage.slot].line, stage.line, __ATOMIC_RELAXED);
  store_all();
}

#else

template <typename T, int N>
SPLICE_INLINE void tap_strided(Stage, int, int, int, int, int, const T (&)[N]) {}

#endif

// Taps one value. Its type must have the size of the stage's elements.
template <typename T>
SPLICE_INLINE void tap(Stage stage, int instance, int row, int column, T value) {
  const T values[1] = {value};
  tap_strided(stage, instance, row, column, 0, 0, values);
}

} // namespace splice
