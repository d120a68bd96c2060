// The block's window of tokens, and their way from and to global memory.
#pragma once

#include "rows.cuh"

struct Point {
  int x, y;
};

/** Tokens 0..63 are the window in raster order. */
DEVICE Point windowToken(const Parameters& parameters, int column, int row) {
  return {kWindow * static_cast<int>(blockIdx.x) - parameters.shiftX + column,
          kWindow * static_cast<int>(blockIdx.y) - parameters.shiftY + row};
}

DEVICE bool isInside(const Parameters& parameters, Point token) {
  return token.x >= 0 && token.x < parameters.width && token.y >= 0 && token.y < parameters.height;
}

/** Reflects once at each edge, without repeating the edge itself. */
DEVICE Point mirrored(const Parameters& parameters, Point token) {
  return {min(abs(token.x), 2 * parameters.width - 2 - abs(token.x)),
          min(abs(token.y), 2 * parameters.height - 2 - abs(token.y))};
}

/** Where this lane's word `half` (0 or 1) of a token's 32-channel plane lies. */
DEVICE int wordOffset(const Parameters& parameters, Point token, int plane, int half) {
  const int index = (plane * parameters.height + token.y) * parameters.width + token.x;
  return 32 * index + 16 * half + 4 * placeInGroup();
}

/** Sixteen tokens, of which this lane names rows g and g + 8. */
DEVICE Rows<kChannels> loadTokens(const Parameters& parameters, Point upper, Point lower) {
  const Point tokens[2] = {mirrored(parameters, upper), mirrored(parameters, lower)};
  Rows<kChannels> rows;
  UNROLL for (int plane = 0; plane < kBlocks; plane++) {
    FragmentA bytes;
    UNROLL for (int o = 0; o < 4; o++) {
      const int at = wordOffset(parameters, tokens[o & 1], plane, o >> 1);
      bytes.word[o] = *reinterpret_cast<const uint32_t*>(parameters.inputTokens + at);
    }
    unpack(rows, plane, bytes);
  }
  return rows;
}

/** Two rows of the window. */
DEVICE Rows<kChannels> loadQueryTile(const Parameters& parameters, int tile) {
  return loadTokens(parameters, windowToken(parameters, laneGroup(), 2 * tile),
                    windowToken(parameters, laneGroup(), 2 * tile + 1));
}

/** Side 0 is the rows above and below the window, side 1 the columns left and right of it. */
DEVICE Rows<kChannels> loadBorderTile(const Parameters& parameters, int side) {
  const int along = laneGroup();
  const auto borderToken = [&](int across) {
    return windowToken(parameters, side == 0 ? along : across, side == 0 ? across : along);
  };
  return loadTokens(parameters, borderToken(-1), borderToken(kWindow));
}

/** Stores this warp's query tile. Tokens beyond the edges are skipped. */
DEVICE void storeTokens(const Parameters& parameters, const FragmentA (&planes)[kBlocks]) {
  UNROLL for (int r = 0; r < 2; r++) {
    const Point token = windowToken(parameters, laneGroup(), 2 * warpIndex() + r);
    if (!isInside(parameters, token)) continue;
    UNROLL for (int plane = 0; plane < kBlocks; plane++) {
      UNROLL for (int half = 0; half < 2; half++) {
        uint8_t* word = parameters.outputTokens + wordOffset(parameters, token, plane, half);
        *reinterpret_cast<uint32_t*>(word) = planes[plane].word[2 * half + r];
      }
    }
  }
}
