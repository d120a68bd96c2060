// Numbers the visits of a stage that a cut's call may reach any number of times.
#pragma once

#include <splice/device.h>

namespace splice {

namespace detail {

SPLICE_INLINE uint32_t warps_of_block() {
  const uint32_t threads = __builtin_amdgcn_workgroup_size_x() *
                           __builtin_amdgcn_workgroup_size_y() *
                           __builtin_amdgcn_workgroup_size_z();
  return (threads + 31) / 32;
}

} // namespace detail

// In a cut: what a tap passes for a stage's visit number `visit` of this call, counted from 0.
// `instance` is the argument with the role instance(). Each thread must tap visit 0 first.
SPLICE_INLINE int instance_of_visit(uint32_t instance, uint32_t visit) {
  return instance + visit * detail::warps_of_block();
}

// splice lists the stages that need a count, and only in the tapped build.
#ifdef SPLICE_COUNTED_SLOTS

namespace detail {

// A key counts a stage's visits since the kernel began, but instance() counts calls. The two part
// as soon as a call visits the stage twice, or not at all. So each thread counts the visits that it
// has tapped, in one of these. splicer/taps/visit-counts.ts sets it up before each call.
struct VisitCount {
  static constexpr uint32_t no_call = ~0u;

  // The number of the running call, until its first tap of the stage.
  uint32_t new_call;
  // What this call's taps add to their instance.
  uint32_t shift;
  uint32_t visits;
};

SPLICE_INLINE bool is_counted(uint32_t slot) {
  constexpr uint32_t counted_slots[] = {SPLICE_COUNTED_SLOTS};
  bool found = false;
#pragma unroll
  for (const uint32_t counted : counted_slots)
    found |= slot == counted;
  return found;
}

SPLICE_INLINE uint32_t thread_of_block() {
  const Index3 thread = thread_index();
  const uint32_t row = thread.z * __builtin_amdgcn_workgroup_size_y() + thread.y;
  return row * __builtin_amdgcn_workgroup_size_x() + thread.x;
}

// A call whose first tap names the visit of instance() counts from there, and is moved to follow
// the earlier calls. Any other call knows the stage's running count itself, and keeps its numbers.
SPLICE_INLINE uint32_t running_instance(SPLICE_GLOBAL VisitCount* counts, uint32_t instance) {
  SPLICE_GLOBAL VisitCount& count = counts[thread_of_block()];
  const uint32_t warps = warps_of_block();
  if (count.new_call != VisitCount::no_call) {
    if (instance / warps == count.new_call)
      count.shift = (count.visits - count.new_call) * warps;
    count.new_call = VisitCount::no_call;
  }
  const uint32_t running = instance + count.shift;
  count.visits = __builtin_elementwise_max(count.visits, running / warps + 1);
  return running;
}

} // namespace detail

#endif

} // namespace splice
