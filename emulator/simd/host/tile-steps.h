// The steps of a product whose operands WebAssembly has unpacked.
#pragma once

#include "disturbance.h"

inline void stepsOnTiles(const Context& context) {
  using enum HostField;
  const Record<HostField> request = context.request;
  const Product record = context.record<ProductField>(request[product]);
  Tiles tiles;
  for (int k = 0; k < record[ProductField::depth]; k += 2) {
    tiles.setAcross(k, factorsAt(context, across, k), factorsAt(context, across, k + 1),
                    request[leastAcross]);
    tiles.setDown(k, factorsAt(context, down, k), factorsAt(context, down, k + 1),
                  request[leastDown]);
  }
  runSteps(context, record, tiles, context.at<Line>(request[sums]), request[lines]);
  if (HostWork(request[work]) != HostWork::disturbedSteps)
    return;

  const DisturbedWmma wmma(context, record);
  for (int line = 0; line < request[lines]; line++) {
    wmma.disturb(line, context.at<Line>(request[starts])[line],
                 context.at<Line>(request[sums])[line], context.at<LineWords>(request[idle])[line]);
  }
}
