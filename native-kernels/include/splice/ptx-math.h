// PTX's approximate instructions, divisions and square roots in f32, with the bits that ZLUDA's
// lowering gives them. Each function is named for its instruction.
//
// Those with no `_ftz` twin serve both forms: there `.ftz` only selects the kernel's denormal mode,
// and native code is built in that mode.
//
// The `_ftz` functions are AMD's bare instructions. Their twins scale before and after, where the
// operand or the result is subnormal.
#pragma once

#include <splice/device.h>

namespace splice::detail {

// AMD's approximate instructions flush, so ZLUDA first lifts a subnormal by this power of two.
constexpr float subnormal_lift = 0x1p24f;

SPLICE_INLINE bool is_subnormal(float x) {
  return __builtin_isfpclass(x, __FPCLASS_POSSUBNORMAL | __FPCLASS_NEGSUBNORMAL);
}

// v_sin_f32 and v_cos_f32 count an angle in turns.
SPLICE_INLINE float to_turns(float radians) {
  return radians * 0x1.45f306p-3f;
}

constexpr float log2_e = 0x1.715476p0f;

// These two are parts of the tanh in ROCm's library. This one takes a value above 1.
SPLICE_INLINE float library_exp(float value) {
  const float product = value * log2_e;
  const float whole = __builtin_rintf(product);
  const float rounded_off = __builtin_fmaf(value, log2_e, -product);
  const float lost = __builtin_fmaf(value, 0x1.4ae0bep-26f, rounded_off);
  const float power = __builtin_ldexpf(__builtin_amdgcn_exp2f(product - whole + lost), int(whole));
  return value > 0x1.62e43p6f ? __builtin_inff() : power;
}

SPLICE_INLINE float tanh_near_zero(float magnitude) {
  const float square = magnitude * magnitude;
  float sum = __builtin_fmaf(square, -0x1.758e7ap-8f, 0x1.521192p-6f);
  sum = __builtin_fmaf(square, sum, -0x1.b8389cp-5f);
  sum = __builtin_fmaf(square, sum, 0x1.110704p-3f);
  sum = __builtin_fmaf(square, sum, -0x1.555532p-2f);
  return __builtin_fmaf(square, magnitude * sum, magnitude);
}

} // namespace splice::detail

namespace splice::ptx {

SPLICE_INLINE float rcp_approx_ftz(float x) {
  return __builtin_amdgcn_rcpf(x);
}

SPLICE_INLINE float rsqrt_approx_ftz(float x) {
  return __builtin_amdgcn_rsqf(x);
}

SPLICE_INLINE float sqrt_approx_ftz(float x) {
  return __builtin_amdgcn_sqrtf(x);
}

SPLICE_INLINE float ex2_approx_ftz(float x) {
  return __builtin_amdgcn_exp2f(x);
}

SPLICE_INLINE float lg2_approx_ftz(float x) {
  return __builtin_amdgcn_logf(x);
}

SPLICE_INLINE float rcp_approx(float x) {
  // ZLUDA's scale for a result that may be subnormal is no power of two, so both products round.
  const bool is_huge = __builtin_fabsf(x) >= 8.507060187144063e37f;
  const float small_scale = detail::is_subnormal(x) ? detail::subnormal_lift : 1;
  const float scale = is_huge ? 0.02938736049096311f : small_scale;
  return rcp_approx_ftz(x * scale) * scale;
}

SPLICE_INLINE float rsqrt_approx(float x) {
  const bool lifts = detail::is_subnormal(x);
  const float result = rsqrt_approx_ftz(lifts ? x * detail::subnormal_lift : x);
  return lifts ? result * 0x1p12f : result;
}

SPLICE_INLINE float sqrt_approx(float x) {
  const bool lifts = detail::is_subnormal(x);
  const float result = sqrt_approx_ftz(lifts ? x * detail::subnormal_lift : x);
  return lifts ? result * 0x1p-12f : result;
}

SPLICE_INLINE float ex2_approx(float x) {
  const bool underflows = x < -126;
  const float result = ex2_approx_ftz(underflows ? x * 0.5f : x);
  return underflows ? result * result : result;
}

SPLICE_INLINE float lg2_approx(float x) {
  const bool lifts = detail::is_subnormal(x);
  const float result = lg2_approx_ftz(lifts ? x * detail::subnormal_lift : x);
  return lifts ? result - 24 : result;
}

SPLICE_INLINE float sin_approx(float radians) {
  return __builtin_amdgcn_sinf(detail::to_turns(radians));
}

SPLICE_INLINE float cos_approx(float radians) {
  return __builtin_amdgcn_cosf(detail::to_turns(radians));
}

SPLICE_INLINE float div_approx(float dividend, float divisor) {
  return dividend * rcp_approx_ftz(divisor);
}

// div_approx of the mantissas, whose quotient can neither overflow nor underflow.
SPLICE_INLINE float div_full(float dividend, float divisor) {
  const float quotient =
      div_approx(__builtin_amdgcn_frexp_mantf(dividend), __builtin_amdgcn_frexp_mantf(divisor));
  const int exponent = __builtin_amdgcn_frexp_expf(dividend) - __builtin_amdgcn_frexp_expf(divisor);
  return __builtin_ldexpf(quotient, exponent);
}

// ZLUDA calls ROCm's library, whose steps these are. A subnormal stays in both denormal modes.
SPLICE_INLINE float tanh_approx(float x) {
#ifdef __GFX12__
  // Only gfx11, as ZLUDA runs it, leaves a NaN signalling.
  if (x != x) return x + x;
#endif
  const float magnitude = __builtin_fabsf(x);
  const float share = rcp_approx_ftz(detail::library_exp(magnitude + magnitude) + 1);
  const float far_from_zero = __builtin_fmaf(share, -2, 1);
  const float result = magnitude < 0.625f ? detail::tanh_near_zero(magnitude) : far_from_zero;
  return detail::is_subnormal(x) || x != x ? x : __builtin_copysignf(result, x);
}

// The library's f16 routine is another one, and not that for f32 between two conversions.
SPLICE_INLINE _Float16 tanh_approx(_Float16 x) {
  const float exponent = float(x) * detail::log2_e;
  const float rising = ex2_approx_ftz(exponent);
  const float falling = ex2_approx_ftz(-exponent);
  // This becomes one v_fma_mixlo_f16, which rounds once, as the library's product does.
  const _Float16 result = __builtin_fmaf(rising - falling, rcp_approx_ftz(rising + falling), 0);
  return __builtin_fabsf(x) > 4.5f ? _Float16(__builtin_copysignf(1, x)) : result;
}

// These three are correctly rounded, and so is what clang makes of them without fast-math.
SPLICE_INLINE float div_rn(float dividend, float divisor) {
  return dividend / divisor;
}

SPLICE_INLINE float rcp_rn(float x) {
  return div_rn(1, x);
}

SPLICE_INLINE float sqrt_rn(float x) {
  return __builtin_sqrtf(x);
}

} // namespace splice::ptx
