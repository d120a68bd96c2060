// The steps of a product whose operands WebAssembly has unpacked.
#pragma once

#include "chains.h"

// The factors of one k in the tile that a field of the request names.
inline const Line& factorsAt(const Context& context, HostField tile, int k) {
  return *context.at<Line>(context.request[tile] + k * SLOT_BYTES);
}

inline void stepsOnTiles(const Context& context) {
  using enum HostField;
  const Record<HostField> request = context.request;
  const Record<ProductField> record = context.record<ProductField>(request[product]);
  Tiles tiles;
  for (int k = 0; k < record[ProductField::depth]; k += 2) {
    tiles.setAcross(k, factorsAt(context, across, k), factorsAt(context, across, k + 1),
                    request[leastAcross]);
    tiles.setDown(k, factorsAt(context, down, k), factorsAt(context, down, k + 1),
                  request[leastDown]);
  }
  runSteps(context, record, tiles, context.at<Line>(request[sums]), request[lines]);
}
