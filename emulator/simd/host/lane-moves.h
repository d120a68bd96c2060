// Moves the data of a load or store between registers and memory.
#pragma once

#include "heap.h"

class LaneMoves {
public:
  // @param start Where the lowest lane's bytes are.
  LaneMoves(const Heap& heap, Record<TransferField> transfer, Record<ShapeField> shape, char* start)
      : heap_(heap), transfer_(transfer), shape_(shape), start_(start) {}

  // For all lanes, with a word in each of `ROWS` registers.
  template <int ROWS>
  void loadWords() const {
    const bool isAdjacent = Quads(shape_[ShapeField::quads]) == Quads::adjacent;
    if (isAdjacent)
      loadInPieces<ROWS, 4>();
    else
      loadInPieces<ROWS, 1>();
  }

  // The lanes must be aligned, so that they overlap either wholly or not at all.
  template <int ROWS>
  void storeWords() const {
    const Vector<int, ROWS * LANES> byLane = zippedRows<ROWS>(0, 1);
    if (Quads(shape_[ShapeField::quads]) == Quads::adjacent)
      storePieces<ROWS, 4>(byLane, 0);
    else
      storePieces<ROWS, 1>(byLane, 0);
  }

  // For all lanes, with two bytes in one register.
  void storeHalves() const {
    const char* const halves = row(0) + transfer_[TransferField::shift] / 8;
#pragma unroll
    for (int lane = 0; lane < LANES; lane++)
      store(bytesOf(lane), load<short>(halves + 4 * lane));
  }

  // For any lanes and sizes.
  void moveLaneByLane(bool isStore) const {
    const int rows = transfer_[TransferField::rowCount];
    const int size = transfer_[TransferField::bytes] / rows;
    for (int index = 0; index < rows; index++) {
      if (size == 4)
        moveRow<unsigned>(isStore, index);
      else if (size == 2)
        moveRow<unsigned short>(isStore, index);
      else
        moveRow<unsigned char>(isStore, index);
    }
  }

private:
  char* row(int index) const { return heap_.operand(transfer_(TransferField::firstRow, index)); }
  char* bytesOf(int lane) const { return start_ + unsigned(shape_.words[DISTANCES / 4 + lane]); }

  // The words of `COUNT` lanes from `first` on. A piece is so many lanes whose bytes lie together.
  template <int ROWS, int PIECE, int COUNT>
  Vector<int, ROWS * COUNT> loadPieces(int first) const {
    if constexpr (COUNT == PIECE)
      return load<Vector<int, ROWS * COUNT>>(bytesOf(first));
    else
      return joined(loadPieces<ROWS, PIECE, COUNT / 2>(first),
                    loadPieces<ROWS, PIECE, COUNT / 2>(first + COUNT / 2));
  }

  template <int ROWS, int PIECE>
  void loadInPieces() const {
    constexpr int HALF = LANES / 2;
    const auto lower = loadPieces<ROWS, PIECE, HALF>(0);
    const auto upper =
        shape_[ShapeField::halvesRepeat] ? lower : loadPieces<ROWS, PIECE, HALF>(HALF);
    [&]<int... ROW>(Indexes<int, ROW...>) {
      (store(row(ROW), slice<LANES, ROW, ROWS>(joined(lower, upper))), ...);
    }(__make_integer_seq<Indexes, int, ROWS>());
  }

  // The words of `COUNT` rows, `step` apart from `first` on, lane after lane.
  template <int COUNT>
  Vector<int, COUNT * LANES> zippedRows(int first, int step) const {
    if constexpr (COUNT == 1)
      return load<Words>(row(first));
    else
      return zipped(zippedRows<COUNT / 2>(first, 2 * step),
                    zippedRows<COUNT / 2>(first + step, 2 * step));
  }

  template <int ROWS, int PIECE, typename V>
  void storePieces(V words, int first) const {
    constexpr int HALF = lengthOf<V> / 2;
    if constexpr (lengthOf<V> == ROWS * PIECE) {
      store(bytesOf(first), words);
    } else {
      storePieces<ROWS, PIECE>(slice<HALF, 0>(words), first);
      storePieces<ROWS, PIECE>(slice<HALF, HALF>(words), first + HALF / ROWS);
    }
  }

  template <typename T>
  void moveRow(bool isStore, int index) const {
    const bool isNarrow = sizeof(T) < 4;
    const int shift = isNarrow ? transfer_[TransferField::shift] : 0;
    const int mask = isNarrow ? transfer_[TransferField::registerMask] : -1;
    const int extension = transfer_[TransferField::isSigned] ? 32 - 8 * sizeof(T) : 0;
    char* const words = row(index);
    for (unsigned rest = shape_[ShapeField::lanes]; rest != 0; rest &= rest - 1) {
      const int lane = __builtin_ctz(rest);
      char* const inMemory = bytesOf(lane) + sizeof(T) * index;
      char* const word = words + 4 * lane;
      if (isStore) {
        store(inMemory, load<T>(word + shift / 8));
      } else {
        const int placed = int(load<T>(inMemory)) << extension >> extension << shift;
        store(word, (load<int>(word) & ~mask) | (placed & mask));
      }
    }
  }

  const Heap heap_;
  const Record<TransferField> transfer_;
  const Record<ShapeField> shape_;
  char* const start_;
};
