// Routines that read or write a mask of lanes, or move values between lanes.
#pragma once

#include "calls.h"

constexpr Words LANE_NUMBERS = {0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15,
                                16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31};

// Each lane reads the word at its own byte offset.
inline Words gather(const char* start, Words offsets) {
  int from[LANES], words[LANES];
  store(from, offsets);
#pragma unroll
  for (int lane = 0; lane < LANES; lane++)
    words[lane] = load<int>(start + unsigned(from[lane]));
  return load<Words>(words);
}

// `accepted` has a bit for each relation that counts as true.
template <typename V>
int maskRelation(V a, V b, int accepted) {
  const auto lanesIf = [=](int relation, Words holds) {
    return accepted & relation ? maskOf(holds) : 0;
  };
  return lanesIf(LESS, a < b) | lanesIf(EQUAL, a == b) | lanesIf(GREATER, a > b) |
         lanesIf(UNORDERED, (a != a) | (b != b));
}

template <typename V>
int relate(V a, V b, Number accepted) {
  return maskRelation(a, b, accepted.value);
}

inline Words broadcastWord(int word) { return word; }
inline int maskLessU32(Unsigneds a, Unsigneds b) { return maskOf(a < b); }
inline int maskCarry32(Unsigneds a, Unsigneds b) { return maskOf(a > ~b); }
inline Words addWithCarry32(Words a, Words b, int mask) { return a + b - lanesIn(mask); }

inline Words selectByMask(Words ifClear, Words ifSet, int mask) {
  return lanesIn(mask) ? ifSet : ifClear;
}

inline bool isMovedByWords(Ref<Words> earlier, Words addresses) {
  const Words distances = addresses - earlier.get();
  return !any(distances != (distances[0] & ~3));
}

inline Words countBelowLanes(Words masks, Words addends, Words lanes) {
  const Words below = lanes < LANES ? (Words(1) << (lanes & 31)) - 1 : Words(-1);
  return __builtin_elementwise_popcount(masks & below) + addends;
}

inline Words gatherLanes(Ref<Words> a, Words offsets) { return gather(a.address, offsets); }

// `low` and `high` have a nibble for each of 16 lanes: the lane that it reads.
template <int ROW_FLIP>
Words permuteRows(Ref<Words> a, unsigned low, unsigned high) {
  if (low == 0x76543210 && high == 0xfedcba98) [[likely]]
    return shuffle<LANES, [](int n) { return n ^ ROW_FLIP; }>(a.get(), a.get());
  const Words nibbles = (LANE_NUMBERS & 8) != 0 ? Words(high) : Words(low);
  const Words inRow = nibbles >> 4 * (LANE_NUMBERS & 7) & 15;
  return gather(a.address, 4 * (((LANE_NUMBERS & 16) ^ ROW_FLIP) + inRow));
}

// Of 8 x 8 halves.
inline Shorts transposeHalves(Shorts a) {
  return shuffle<2 * LANES, [](int n) { return n % 8 * 8 + n / 8; }>(a, a);
}

// The call's head has the two shifts.
inline bool arrangeHalves(const Heap& heap, const Call& call) {
  const int shifts = call.head >> FORM_BITS;
  const auto [d, a, kept, flipped] = call.operands;
  const Unsigneds words = load<Unsigneds>(heap.operand(a));
  const Unsigneds halves = (words >> shifts % 32 & 0xffff) | words >> shifts / 32 << 16;
  store(heap.operand(d), (halves & kept) ^ flipped);
  return true;
}

inline bool mergeResult(const Context& context, Record<MergeField> merge) {
  using enum MergeField;
  const int taken = context.request[HostField::lanes] &
                    (load<int>(context.operand(merge[guard])) ^ merge[guardFlip]);
  char* const target = context.operand(merge[to]);
  const char* const source = context.operand(merge[from]);
  if (merge[rows] == 0)
    store(target, (load<int>(target) & ~taken) | (load<int>(source) & taken));
  for (int at = 0; at < merge[rows] * int(sizeof(Words)); at += sizeof(Words))
    store(target + at, selectByMask(load<Words>(target + at), load<Words>(source + at), taken));
  return true;
}
