// Runs a product's chain of steps on its lines of sums.
#pragma once

#include "radeon-steps.h"

// Calls `add` with each step of the chain of line `first`.
void forEachStep(const Heap& heap, Record<ProductField> product, const Tiles& tiles, long first,
                 auto add) {
  const int length = product[ProductField::length];
  const int* const order = heap.at<int>(product[ProductField::orders]) + first * length;
  const auto two = [&](int at) { return TwoProducts(tiles, unsigned(order[at]) / SLOT_BYTES); };
  const auto four = [&](int at) { return FourProducts(tiles, unsigned(order[at]) / SLOT_BYTES); };
  switch (StepCode(product[ProductField::step])) {
  case StepCode::gfx11:
    for (int at = 0; at < length; at += 2)
      add(Gfx11Step{two(at)});
    break;
  case StepCode::gfx12Pair:
    for (int at = 0; at < length; at += 2)
      add(Gfx12PairStep{two(at)});
    break;
  case StepCode::gfx12TwoPairs:
    for (int at = 0; at < length; at += 4)
      add(Gfx12Step{two(at), two(at + 2)});
    break;
  default:
    for (int at = 0; at < length; at += 8)
      add(Gfx12Fp8Step{four(at), four(at + 4)});
  }
}

// AVX-512 has the registers to hold the sums of eight lines.
constexpr int UNROLLED_LINES = HAS_AVX512 ? 8 : 2;

// On `LINES` lines from `first` on, which take their k in one order. Each part of a step is a pass
// over the lines: across a whole step, the CPU cannot look ahead far enough to overlap them.
template <int LINES>
[[gnu::noinline]] void runOnLines(const Heap& heap, Record<ProductField> product,
                                  const Tiles& tiles, Line* sums, long first) {
  Line running[LINES];
  __builtin_memcpy(running, sums + first, sizeof running);
  forEachStep(heap, product, tiles, first, [&](const auto& step) {
    LineWords units[LINES], counts[LINES];
#pragma unroll UNROLLED_LINES
    for (long line = 0; line < LINES; line++)
      units[line] = step.measure(first + line, running[line]);
#pragma unroll UNROLLED_LINES
    for (long line = 0; line < LINES; line++)
      counts[line] = step.count(first + line, running[line], units[line]);
#pragma unroll UNROLLED_LINES
    for (long line = 0; line < LINES; line++)
      running[line] = step.round(counts[line], units[line]);
  });
  __builtin_memcpy(sums + first, running, sizeof running);
}

inline void runSteps(const Heap& heap, Record<ProductField> product, const Tiles& tiles, Line* sums,
                     int lines) {
  const int linesPerOrder = product[ProductField::linesPerOrder];
  const int atOnce = linesPerOrder >= 8 ? 8 : linesPerOrder;
  const auto run = atOnce == 8 ? runOnLines<8> : atOnce == 2 ? runOnLines<2> : runOnLines<1>;
  for (int first = 0; first < lines; first += atOnce)
    run(heap, product, tiles, sums, first);
}
