// A load or store with the region and the shape that it had before, whose shadow cells all have one
// history. ../wasm/memory/transfer.ts explains this, and takes every other case.
#pragma once

#include "histories.h"
#include "lane-moves.h"

// Its large methods are inlined, so that its members can stay in registers.
class Transfer {
public:
  Transfer(const Context& context, Record<TransferField> transfer)
      : context_(context), histories_(context), transfer_(transfer),
        region_(context.record<RegionField>(transfer[TransferField::region])),
        shape_(context.record<ShapeField>(transfer[TransferField::shape])) {}

  // @param ROWS If not 0, this is known to load a word into so many registers.
  template <int ROWS>
  [[gnu::always_inline]] bool run() const {
    const int mask = load<int>(operand(TransferField::mask));
    const int lanes =
        context_.request[HostField::lanes] & (mask ^ transfer_[TransferField::maskFlip]);
    if (lanes == 0)
      return true;
    if (!isRemembered(lanes))
      return false;
    const auto [distance, isElsewhere] = locate(lanes);
    if (isElsewhere)
      return false;
    prefetchAfter(distance);
    if (region_[RegionField::writable] && !record(distance))
      return false;
    move<ROWS>(lanes, region_[RegionField::heapOffset] + distance);
    return true;
  }

private:
  const char* operand(TransferField field) const { return context_.operand(transfer_[field]); }

  bool isRemembered(int lanes) const {
    return transfer_[TransferField::block] == histories_.blockNumber() &&
           shape_[ShapeField::number] == transfer_[TransferField::shapeNumber] &&
           shape_[ShapeField::lanes] == lanes &&
           shape_[ShapeField::cellBits] == region_[RegionField::cellBits];
  }

  // How far into the region the lowest lane's bytes lie.
  Checked<int> locate(int lanes) const {
    const char *lows = operand(TransferField::low), *highs = operand(TransferField::high);
    const int* const distances = shape_.words + DISTANCES / 4;
    const int first = __builtin_ctz(lanes);
    const int lowest = load<int>(lows + 4 * first) - distances[first];
    const int high = load<int>(highs + 4 * first);
    const Words strays =
        (load<Words>(lows) ^ (load<Words>(distances) + lowest)) | (load<Words>(highs) ^ high);

    const unsigned low = lowest + transfer_[TransferField::wrappingOffset];
    const int span = shape_[ShapeField::span];
    const long address = load<long>(operand(TransferField::scalar)) + (long(high) << 32 | low) +
                         transfer_[TransferField::offset];
    const unsigned long distance = address - transfer_.wide(TransferField::origin);
    const bool carriesIntoHigh = low > unsigned(-span);
    const bool isOutside = distance > unsigned(region_[RegionField::size] - span);
    const bool isMisaligned = distance & transfer_[TransferField::strayBits];
    return {int(distance),
            (maskOf(strays) & lanes) || carriesIntoHigh || isOutside || isMisaligned};
  }

  char* cellsAt(unsigned distance) const {
    return context_.at(region_[RegionField::cells] +
                       4 * (distance >> region_[RegionField::cellBits]));
  }

  template <int BYTES>
  static void prefetch(const char* start) {
    constexpr int CACHE_LINE = 64;
#pragma unroll
    for (int at = 0; at < BYTES; at += CACHE_LINE)
      __builtin_prefetch(start + at);
  }

  // Kernels mostly go forward through their memory, but in steps that the CPU does not foresee.
  void prefetchAfter(unsigned distance) const {
    constexpr int AHEAD = 1024;
    if (histories_.isShared(transfer_[TransferField::region]))
      return prefetch<256>(cellsAt(distance) + AHEAD / 2);
    prefetch<512>(context_.at(region_[RegionField::heapOffset] + distance + AHEAD));
    prefetch<256>(cellsAt(distance + AHEAD));
  }

  [[gnu::always_inline]] bool record(int distance) const {
    char* const cells = cellsAt(distance);
    // In AVX2, spreading a mask over the lanes costs more than going through the pieces.
    if (const long mask = shape_.wide(ShapeField::cellMask); HAS_AVX512 && mask)
      return recordByMask(reinterpret_cast<int*>(cells), as<Vector<bool, 64>>(mask));
    const int cellsPerPiece = shape_[ShapeField::cellsPerPiece];
    if (cellsPerPiece == 16)
      return recordIn<Vector<int, 16>>(cells);
    return cellsPerPiece == 4 ? recordIn<Vector<int, 4>>(cells) : recordIn<Vector<int, 1>>(cells);
  }

  [[gnu::always_inline]] bool recordByMask(int* cells, Vector<bool, 64> mask) const {
    using Cells = Vector<int, 64>;
    const int cell = *cells;
    const int next =
        any(__builtin_masked_load(mask, cells, Cells(cell)) ^ cell) ? NO_CELL : nextCell(cell);
    if (next != NO_CELL && next != cell)
      __builtin_masked_store(mask, Cells(next), cells);
    return next != NO_CELL;
  }

  template <typename Piece>
  [[gnu::always_inline]] bool recordIn(char* cells) const {
    const unsigned* const pieces = reinterpret_cast<unsigned*>(shape_.words) + PIECES / 4;
    const int count = shape_[ShapeField::pieceCount];
    const int cell = load<int>(cells);
    Piece differences = 0;
    for (int index = 0; index < count; index++)
      differences |= load<Piece>(cells + pieces[index]) ^ cell;
    const int next = count == 0 || any(differences) ? NO_CELL : nextCell(cell);
    if (next == NO_CELL)
      return false;
    if (next != cell) {
      for (int index = 0; index < count; index++)
        store(cells + pieces[index], Piece(next));
    }
    return true;
  }

  [[gnu::always_inline]] int nextCell(int cell) const {
    const int time = histories_.ownTime();
    if (transfer_.wide(TransferField::turn) == histories_.turn() &&
        transfer_[TransferField::time] == time && transfer_[TransferField::cell] == cell)
      return transfer_[TransferField::nextCell];

    const int kind = transfer_[TransferField::kind];
    const Place region = transfer_[TransferField::region];
    const bool readsUnwritten = !(cell & WRITTEN) && kind & READ && histories_.isShared(region);
    if (readsUnwritten)
      return NO_CELL;
    const int next = histories_.nextCell(cell, transfer_[TransferField::site], kind, region);
    transfer_.setWide(TransferField::turn, next == NO_CELL ? 0 : histories_.turn());
    transfer_[TransferField::time] = time;
    transfer_[TransferField::cell] = cell;
    transfer_[TransferField::nextCell] = next;
    return next;
  }

  template <int ROWS>
  [[gnu::always_inline]] void move(int lanes, Place start) const {
    const LaneMoves moves(context_, transfer_, shape_, context_.at(start));
    if constexpr (ROWS != 0)
      return lanes == ALL_LANES ? moves.loadWords<ROWS>() : moves.moveLaneByLane(false);
    const int rows = transfer_[TransferField::rowCount];
    const int bytes = transfer_[TransferField::bytes];
    const bool isStore = transfer_[TransferField::kind] & WRITTEN;
    const bool isAligned = ((start | shape_[ShapeField::bits]) & (bytes - 1)) == 0;
    const bool isWhole = lanes == ALL_LANES && bytes == 4 * rows && (isAligned || !isStore);
    if (isWhole && rows == 4)
      isStore ? moves.storeWords<4>() : moves.loadWords<4>();
    else if (isWhole && isStore && rows == 2)
      moves.storeWords<2>();
    else if (isWhole && isStore && rows == 1)
      moves.storeWords<1>();
    else if (lanes == ALL_LANES && isStore && bytes == 2 && rows == 1)
      moves.storeHalves();
    else
      moves.moveLaneByLane(isStore);
  }

  const Context context_;
  const Histories histories_;
  const Record<TransferField> transfer_;
  const Record<RegionField> region_;
  const Record<ShapeField> shape_;
};

template <int ROWS>
bool transfer(const Context& context, Record<TransferField> record) {
  return Transfer(context, record).run<ROWS>();
}
