// The steps of a product whose operands WebAssembly has unpacked.
#pragma once

#include "disturbance.h"

inline void stepsOnTiles(const Context& context) {
  using enum HostField;
  const Record<HostField> request = context.request;
  const Product record = context.record<ProductField>(request[product]);
  Tiles tiles;
  for (int k = 0; k < record[ProductField::depth]; k++) {
    tiles.across[k].set(*context.at<Line>(request[across] + k * SLOT_BYTES), request[leastAcross]);
    tiles.down[k].set(*context.at<Line>(request[down] + k * SLOT_BYTES), request[leastDown]);
  }
  runSteps(context, record, tiles, context.at<Line>(request[sums]), request[lines]);
  if (HostWork(request[work]) != HostWork::disturbedSteps)
    return;

  const DisturbedWmma wmma(context, record, tiles);
  for (int line = 0; line < request[lines]; line++) {
    wmma.disturb(line, context.at<Line>(request[starts])[line],
                 context.at<Line>(request[sums])[line], context.at<LineWords>(request[idle])[line]);
  }
}
