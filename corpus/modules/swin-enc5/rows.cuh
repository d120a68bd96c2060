// Arithmetic along a token's channels. The order of every sum is part of the layer's definition.
#pragma once

#include "layout.cuh"

template <int Columns, typename Function>
DEVICE Rows<Columns> map(const Rows<Columns>& rows, Function function) {
  Rows<Columns> result;
  UNROLL for (int n = 0; n < rows.tileCount; n++) {
    UNROLL for (int r = 0; r < 2; r++) result.tile[n].pair[r] = function(rows.tile[n].pair[r]);
  }
  return result;
}

template <int Columns>
DEVICE Rows<Columns> operator+(const Rows<Columns>& a, const Rows<Columns>& b) {
  Rows<Columns> sum;
  UNROLL for (int n = 0; n < sum.tileCount; n++) {
    UNROLL for (int r = 0; r < 2; r++) sum.tile[n].pair[r] = a.tile[n].pair[r] + b.tile[n].pair[r];
  }
  return sum;
}

/** The sum of this lane's even (parity 0) or odd tiles in row g + 8r. */
template <int Columns>
DEVICE Half2 sumOfTiles(const Rows<Columns>& rows, int r, int parity) {
  static_assert(Columns == 96 || Columns == 160);
  Half2 block[Columns / 32];
  UNROLL for (int b = 0; b < Columns / 32; b++) {
    block[b] = rows.tile[4 * b + parity].pair[r] + rows.tile[4 * b + parity + 2].pair[r];
  }
  if constexpr (Columns == 96) {
    return (block[0] + block[1]) + block[2];
  } else {
    return ((block[0] + block[1]) + (block[2] + block[3])) + block[4];
  }
}

/** The sum of row g + 8r, in all four lanes that share it. */
template <int Columns>
DEVICE Half rowSum(const Rows<Columns>& rows, int r) {
  Half2 sum = sumOfTiles(rows, r, 0) + sumOfTiles(rows, r, 1);
  sum = sum + Half2{__shfl_xor_sync(~0u, sum.bits, 1)};
  sum = sum + Half2{__shfl_xor_sync(~0u, sum.bits, 2)};
  return lowHalf(sum) + highHalf(sum);
}

/** Scales each token to unit length, then by the gain. One whose squares overflow becomes zero. */
DEVICE Rows<kChannels> normalise(const Rows<kChannels>& x, const uint8_t* gainVector) {
  constexpr Half epsilon{0x0800};  // 2^-13
  const Rows<kChannels> gain = loadVector<kChannels>(gainVector);
  const Rows<kChannels> squares = map(x, [](Half2 value) { return value * value; });
  Rows<kChannels> result;
  UNROLL for (int r = 0; r < 2; r++) {
    const Half2 scale = both(narrow(approximateRsqrt(widen(rowSum(squares, r) + epsilon))));
    UNROLL for (int n = 0; n < x.tileCount; n++) {
      result.tile[n].pair[r] = x.tile[n].pair[r] * (scale * gain.tile[n].pair[r]);
    }
  }
  return result;
}
