// A thread's place in its launch, and PTX's exchanges among the lanes of a warp.
#pragma once

#include <splice/translated/integers.h>
#include <splice/wave.h>

namespace splice::ptx {

SPLICE_INLINE Index3 block_size() {
  return {__builtin_amdgcn_workgroup_size_x(), __builtin_amdgcn_workgroup_size_y(),
          __builtin_amdgcn_workgroup_size_z()};
}

// In blocks. These are the first of a kernel's hidden arguments.
SPLICE_INLINE Index3 grid_size() {
  using Words = __attribute__((address_space(4))) const uint32_t*;
  const auto counts = (Words)__builtin_amdgcn_implicitarg_ptr();
  return {counts[0], counts[1], counts[2]};
}

SPLICE_INLINE uint32_t warp_index() {
  const Index3 thread = thread_index(), size = block_size();
  return uniform((thread.z * size.y + thread.y) * size.x + thread.x) / 32;
}

// On gfx11 a trap becomes several blocks of code, after which LLVM 22 forgets to finish the rest of
// the function. So it gets a function of its own.
#ifdef __GFX11__
[[gnu::noinline]]
#endif
[[noreturn]] __device__ inline void trap() {
  __builtin_trap();
}

// For what the code assumes of its launch.
SPLICE_INLINE void require(bool holds) {
  if (!holds)
    trap();
}

// bar.sync. LLVM 22 drops the waits of a fence at the head of a loop, if only the loop's own end
// needs them. It keeps these.
SPLICE_INLINE void block_barrier() {
#ifdef __GFX11__
  asm volatile("s_waitcnt vmcnt(0) lgkmcnt(0)\n\ts_waitcnt_vscnt null, 0" ::: "memory");
#else
  asm volatile("s_wait_loadcnt_dscnt 0\n\ts_wait_storecnt 0" ::: "memory");
#endif
  barrier();
}

// Applies an exchange of words to values of any width.
template <typename Exchange, typename T, typename... Others>
SPLICE_INLINE T word_by_word(Exchange exchange, T first, Others... others) {
  if constexpr (sizeof(T) <= 4) {
    return exchange(first, others...);
  } else {
    return join(uint32_t(exchange(first, others...)),
                uint32_t(exchange(first >> 32, others >> 32 ...)));
  }
}

template <typename T>
SPLICE_INLINE T from_lane(T value, uint32_t lane) {
  const auto exchange = [lane](uint32_t word) -> uint32_t {
    return __builtin_amdgcn_ds_bpermute(4 * lane, word);
  };
  return word_by_word(exchange, value);
}

// The same, where all lanes name the same one.
template <typename T>
SPLICE_INLINE T broadcast(T value, uint32_t lane) {
  const auto exchange = [lane](uint32_t word) -> uint32_t {
    return __builtin_amdgcn_readlane(word, lane);
  };
  return word_by_word(exchange, value);
}

template <uint32_t Mask>
SPLICE_INLINE uint32_t shuffle_xor(uint32_t word) {
  return lane_xor<Mask>(word);
}

// movmatrix: lane 4g + t gives words t of rows g, and gets elements 2t and 2t + 1 of column g.
SPLICE_INLINE uint32_t transpose_8x8(uint32_t word) {
  const uint32_t lane = lane_index();
  const uint32_t upper_row = 8 * (lane & 3) + (lane >> 3);
  return __builtin_amdgcn_perm(from_lane(word, upper_row + 4), from_lane(word, upper_row),
                               lane & 4 ? 0x07060302 : 0x05040100);
}

SPLICE_INLINE uint32_t ballot(bool vote, uint32_t members) {
  return __builtin_amdgcn_ballot_w32(vote) & members;
}

SPLICE_INLINE uint32_t active_lanes() {
  return ballot(true, ~0u);
}

SPLICE_INLINE bool vote_any(bool vote, uint32_t members) {
  return ballot(vote, members) != 0;
}

SPLICE_INLINE bool vote_all(bool vote, uint32_t members) {
  return !vote_any(!vote, members);
}

SPLICE_INLINE bool vote_uniform(bool vote, uint32_t members) {
  const bool has_ayes = vote_any(vote, members), has_noes = vote_any(!vote, members);
  return has_ayes != has_noes;
}

// For a condition that all lanes share, so that its branch is a scalar one.
SPLICE_INLINE bool agreed(bool condition) {
  return vote_any(condition, ~0u);
}

// elect
SPLICE_INLINE uint32_t first_member(uint32_t members) {
  return __builtin_ctzg(ballot(true, members), 0);
}

// Calls `visit(lane, its value)` for each active lane among the members.
template <typename T, typename Visit>
SPLICE_INLINE void visit_members(T value, uint32_t members, Visit visit) {
  for (uint32_t rest = active_lanes(); rest != 0; rest &= rest - 1) {
    const uint32_t lane = __builtin_ctz(rest);
    const T other = broadcast(value, lane);
    if (members >> lane & 1)
      visit(lane, other);
  }
}

template <typename T>
SPLICE_INLINE uint32_t match_any(T value, uint32_t members) {
  uint32_t equal = 0;
  visit_members(value, members,
                [&](uint32_t lane, T other) { equal |= uint32_t(other == value) << lane; });
  return equal;
}

template <typename T>
SPLICE_INLINE uint32_t match_all(T value, uint32_t members) {
  const uint32_t present = ballot(true, members);
  return match_any(value, members) == present ? present : 0;
}

enum class Reduction { add_of, min_of, max_of, and_of, or_of, xor_of };

template <Reduction Kind, typename T>
SPLICE_INLINE uint32_t combine(uint32_t a, uint32_t b) {
  switch (Kind) {
  case Reduction::add_of:
    return a + b;
  case Reduction::min_of:
    return least<T>(a, b);
  case Reduction::max_of:
    return greatest<T>(a, b);
  case Reduction::and_of:
    return a & b;
  case Reduction::or_of:
    return a | b;
  case Reduction::xor_of:
    return a ^ b;
  }
}

// redux
template <Reduction Kind, typename T>
SPLICE_INLINE uint32_t reduce_lanes(uint32_t value, uint32_t members) {
  if (vote_all(members == ~0u, ~0u) && active_lanes() == ~0u)
    return butterfly(value, [](uint32_t a, uint32_t b) { return combine<Kind, T>(a, b); });
  uint32_t total = value;
  visit_members(value, members & ~(1u << lane_index()),
                [&](uint32_t, uint32_t other) { total = combine<Kind, T>(total, other); });
  return total;
}

// redux of f32 bits. They become integers in the same order, with every NaN at one end.
template <bool Greatest, bool DropsSigns, bool NanWins>
SPLICE_INLINE uint32_t reduce_floats(uint32_t bits, uint32_t members) {
  constexpr uint32_t size_bits = 0x7fffffff, infinity = 0x7f800000;
  constexpr uint32_t nan_key = Greatest == NanWins ? size_bits : ~size_bits;
  const auto reorder = [](uint32_t word) { return word > size_bits ? word ^ size_bits : word; };
  const uint32_t size = bits & size_bits;
  const uint32_t key = size > infinity ? nan_key : reorder(DropsSigns ? size : bits);
  constexpr Reduction kind = Greatest ? Reduction::max_of : Reduction::min_of;
  const uint32_t best = reduce_lanes<kind, int32_t>(key, members);
  return best == nan_key ? size_bits : reorder(best);
}

// A sum over the waves of a block, and its part from those that came first.
struct Tally {
  uint32_t before, total;
};

// All waves that have not ended call this together.
SPLICE_INLINE Tally tally_in_block(uint32_t of_wave) {
  __shared__ uint32_t sum;
  const bool leads = lane_index() == first_member(~0u);
  block_barrier(); // Every wave has read the last sum.
  sum = 0;
  block_barrier();
  const uint32_t before = leads ? __atomic_fetch_add(&sum, of_wave, __ATOMIC_RELAXED) : 0;
  block_barrier();
  return {uniform(before), uniform(sum)};
}

// bar.red: a barrier that counts the threads whose vote is set.
SPLICE_INLINE uint32_t count_in_block(bool vote) {
  return tally_in_block(count_ones(ballot(vote, ~0u))).total;
}

} // namespace splice::ptx
