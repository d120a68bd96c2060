// The records of ../tile-codes.ts. A place is a byte offset into the heap.
#pragma once

enum class Step { gfx11, gfx12Pair, gfx12TwoPairs, gfx12Fp8 };
enum class Element { f16, bf16, tf32, f32, e4m3, e5m2 };
enum class Work { steps, wmma, mma };

constexpr int SLOT_BYTES = 128;
constexpr int ZERO_SLOT = 32;

// `ProductField`
struct Product {
  Step step;
  int stepLength, orders, length, linesPerOrder, addsCLast, depth;
  Element aElement, bElement, sumElement;
  int words, rows;
  int d[4], a[4], b[4], c[4];
};

// `HostField`
struct Request {
  Work work;
  int ownPlace, record, base;
  // For `Work::steps`: the number of lines, the tiles, and the least exponents of their factors.
  int lines, across, down, sums, leastAcross, leastDown;
  int isDone;
};

class Heap {
public:
  explicit Heap(Request& request)
      : start_(reinterpret_cast<char*>(&request) - request.ownPlace), base_(request.base) {}

  template <typename T>
  T* at(int place) const {
    return reinterpret_cast<T*>(start_ + place);
  }

  // The place of a register that a record names.
  int placeOf(int operand) const {
    return operand < 0 ? -operand : base_ + operand;
  }

private:
  char* start_;
  int base_;
};
