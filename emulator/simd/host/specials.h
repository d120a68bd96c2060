// What a Radeon's steps make of a NaN or an infinity, as numerics/matrix/radeon-steps.ts defines
// it. The factors must be too small for finite products to overflow.
#pragma once

#include "tiles.h"

constexpr int INVALID_NAN = 0xffc00000;
constexpr int FACTOR_NAN = 0xffc00a3d;
constexpr int QUIET_BIT = 0x00400000;

inline LineWords isSpecial(Line values) { return magnitudeOf(values) >= EXPONENT; }

// Replaces those of a line's `sums` that a special value reaches. `order` lists the line's slots.
inline Line withSpecials(Record<ProductField> product, const int* order, const Tiles& tiles,
                         int line, Line starts, Line sums) {
  // The FP8 step's NaN for an invalid sum differs, but e4m3 has no infinities to cause one.
  const LineWords invalid = INVALID_NAN;
  const int stepLength = product[ProductField::stepLength];
  // While this sum is finite, it is only roughly right.
  Line running = starts;
  for (int first = 0; first < product[ProductField::length]; first += stepLength) {
    Line products = 0;
    LineWords hasNanFactor = 0;
    for (int place = first; place < first + stepLength; place++) {
      const int k = unsigned(order[place]) / SLOT_BYTES;
      const Line across = tiles.acrossValues(k), down = tiles.downValues(k)[line];
      products = fused(across, down, products);
      hasNanFactor |= (across != across) | (down != down);
    }
    // Each of these takes priority over those before it.
    const Line total = products + running;
    LineWords next = total != total ? invalid : bitsOf(total);
    next = running != running ? bitsOf(running) | QUIET_BIT : next;
    next = products != products ? invalid : next;
    running = fromBits(hasNanFactor ? LineWords(FACTOR_NAN) : next);
  }
  return isSpecial(running) ? running : sums;
}
