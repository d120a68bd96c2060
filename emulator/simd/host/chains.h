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

// On `LINES` lines from `first` on, which take their k in one order. The sums stay in registers,
// and the CPU overlaps the lines' steps.
template <int LINES>
[[gnu::noinline]] void runOnLines(const Heap& heap, Record<ProductField> product,
                                  const Tiles& tiles, Line* sums, long first) {
  Line running[LINES];
#pragma unroll
  for (int line = 0; line < LINES; line++)
    running[line] = sums[first + line];
  forEachStep(heap, product, tiles, first, [&](const auto& step) {
#pragma unroll
    for (int line = 0; line < LINES; line++) {
      const LineWords unit = step.measure(first + line, running[line]);
      running[line] = step.round(step.count(first + line, running[line], unit), unit);
    }
  });
#pragma unroll
  for (int line = 0; line < LINES; line++)
    sums[first + line] = running[line];
}

// The same, with a pass over the lines for each part of a step. In AVX2 a whole step has so many
// instructions that the CPU cannot look ahead to the next line's, and waits for results.
template <int LINES>
[[gnu::noinline]] void runInPasses(const Heap& heap, Record<ProductField> product,
                                   const Tiles& tiles, Line* sums, long first) {
  Line* const running = sums + first;
  LineWords units[LINES], counts[LINES];
  forEachStep(heap, product, tiles, first, [&](const auto& step) {
#pragma unroll 2
    for (long line = 0; line < LINES; line++)
      units[line] = step.measure(first + line, running[line]);
#pragma unroll 2
    for (long line = 0; line < LINES; line++)
      counts[line] = step.count(first + line, running[line], units[line]);
#pragma unroll 2
    for (long line = 0; line < LINES; line++)
      running[line] = step.round(counts[line], units[line]);
  });
}

inline void runSteps(const Heap& heap, Record<ProductField> product, const Tiles& tiles, Line* sums,
                     int lines) {
  const auto runOnEight = HAS_AVX512 ? runOnLines<8> : runInPasses<8>;
  const int linesPerOrder = product[ProductField::linesPerOrder];
  const int atOnce = linesPerOrder >= 8 ? 8 : linesPerOrder;
  const auto run = atOnce == 8 ? runOnEight : atOnce == 2 ? runOnLines<2> : runOnLines<1>;
  for (int first = 0; first < lines; first += atOnce)
    run(heap, product, tiles, sums, first);
}
