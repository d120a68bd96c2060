// Comes before every source that is built on ROCm's headers. HIP 5.2, which Debian 12 has, relies
// on a few functions that later compilers and device libraries no longer provide.
#pragma once

#if __has_include(<hip/hip_version.h>)
#include <hip/hip_version.h>
#endif

#if HIP_VERSION_MAJOR == 5 && HIP_VERSION_MINOR <= 2

#include <hip/amd_detail/device_library_decls.h>

// The builtin takes only literals.
#define SPLICE_FENCE(order, scope)                                                                 \
  (scope == __memory_scope_all_svm_devices ? __builtin_amdgcn_fence(order, "")                     \
   : scope == __memory_scope_device        ? __builtin_amdgcn_fence(order, "agent")                \
   : scope == __memory_scope_work_group    ? __builtin_amdgcn_fence(order, "workgroup")            \
                                           : __builtin_amdgcn_fence(order, "wavefront"))

// __syncthreads and __threadfence call this.
extern "C" __device__ inline void
__atomic_work_item_fence(__cl_mem_fence_flags, __memory_order order, __memory_scope scope) {
  if (order == __memory_order_acquire)
    SPLICE_FENCE(__ATOMIC_ACQUIRE, scope);
  else if (order == __memory_order_release)
    SPLICE_FENCE(__ATOMIC_RELEASE, scope);
  else if (order != __memory_order_relaxed)
    SPLICE_FENCE(__ATOMIC_SEQ_CST, scope);
}

#undef SPLICE_FENCE

// hrcp and h2rcp call these.
__device__ inline _Float16 __llvm_amdgcn_rcp_f16(_Float16 value) {
  return __builtin_amdgcn_rcph(value);
}

using __splice_half2 = _Float16 __attribute__((ext_vector_type(2)));

__device__ inline __splice_half2 __llvm_amdgcn_rcp_2f16(__splice_half2 values) {
  return {__llvm_amdgcn_rcp_f16(values.x), __llvm_amdgcn_rcp_f16(values.y)};
}

#endif
