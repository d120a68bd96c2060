// Weights that several waves multiply by. Without the FP8 WMMA, making an operand of e4m3 takes
// more instructions than its matrix step does, so each wave makes a share and all read them from
// LDS.
#pragma once

#include <splice/mma.h>
#include <splice/stored-operand.h>

namespace swin {

using namespace splice;

#if SPLICE_NATIVE_FP8

template <int Waves, int Count, typename Source>
SPLICE_INLINE auto share_operands(Source source, LdsBytes, int) {
  return [=](int index) { return operand(source(index)); };
}

#else

// All `Waves` waves call this together, with tiles `source(0)` to `source(Count - 1)`. The result
// gives their operands by index until the next call. It overwrites 16384 bytes at `borrowed`.
template <int Waves, int Count, typename Source>
SPLICE_INLINE auto share_operands(Source source, LdsBytes borrowed, int wave) {
  constexpr int in_borrowed = 16384 / sizeof(StoredOperand);
  static_assert(Count % Waves == 0 && in_borrowed % Waves == 0 && Count > in_borrowed);
  __shared__ StoredOperand others[Count - in_borrowed];
  const auto place = [=](int index) {
    return index < in_borrowed ? reinterpret_cast<SPLICE_LDS StoredOperand*>(borrowed) + index
                               : (SPLICE_LDS StoredOperand*)others + (index - in_borrowed);
  };

  Array<Fp8Tile, Count / Waves> own;
  #pragma unroll
  for (int turn = 0; turn < Count / Waves; ++turn)
    own[turn] = source(Waves * turn + wave);
  barrier(); // Every wave is done with what was there.
  #pragma unroll
  for (int turn = 0; turn < Count / Waves; ++turn)
    store_operand(place(Waves * turn)[wave], own[turn]);
  barrier(); // Every share is stored.
  return [=](int index) { return load_stored(*place(index)); };
}

#endif

} // namespace swin
