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

// HIP's headers call these functions of the device libraries, which clang 23 no longer declares.
#if __clang_major__ >= 23 && defined(__CLANG_HIP_RUNTIME_WRAPPER_INCLUDED__)

extern "C" {

using __splice_halves = _Float16 __attribute__((ext_vector_type(2)));
using __splice_shorts = short __attribute__((ext_vector_type(2)));

#define SPLICE_UNARY(name)                                                                         \
  __device__ _Float16 __ocml_##name##_f16(_Float16);                                               \
  __device__ __splice_halves __ocml_##name##_2f16(__splice_halves)

#define SPLICE_TEST(name)                                                                          \
  __device__ int __ocml_##name##_f16(_Float16);                                                    \
  __device__ __splice_shorts __ocml_##name##_2f16(__splice_halves)

SPLICE_UNARY(ceil);
SPLICE_UNARY(cos);
SPLICE_UNARY(exp);
SPLICE_UNARY(exp10);
SPLICE_UNARY(exp2);
SPLICE_UNARY(fabs);
SPLICE_UNARY(floor);
SPLICE_UNARY(log);
SPLICE_UNARY(log10);
SPLICE_UNARY(log2);
SPLICE_UNARY(rint);
SPLICE_UNARY(rsqrt);
SPLICE_UNARY(sin);
SPLICE_UNARY(sqrt);
SPLICE_UNARY(trunc);
SPLICE_TEST(isinf);
SPLICE_TEST(isnan);

#undef SPLICE_UNARY
#undef SPLICE_TEST

__device__ _Float16 __ocml_fmax_f16(_Float16, _Float16);
__device__ _Float16 __ocml_fmin_f16(_Float16, _Float16);
__device__ _Float16 __ocml_fma_f16(_Float16, _Float16, _Float16);
__device__ __splice_halves __ocml_fma_2f16(__splice_halves, __splice_halves, __splice_halves);
__device__ double __ocml_ceil_f64(double);
__device__ double __ocml_floor_f64(double);
__device__ double __ocml_rint_f64(double);
__device__ float __ockl_fdot2(__splice_halves, __splice_halves, float, bool);
}

#endif
