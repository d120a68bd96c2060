// A kernel for each function of ptx-math.h and approximate.h: d = function(a) or function(a, b).
#include <splice/approximate.h>

using namespace splice;

#define KERNEL(name, result)                                                                       \
  extern "C" __global__ void name(const float* first, const float* second, float* results) {       \
    const uint32_t index = 32 * block_index().x + thread_index().x;                                \
    [[maybe_unused]] const float a = first[index], b = second[index];                              \
    results[index] = result;                                                                       \
  }
#define UNARY(name) KERNEL(name, ptx::name(a))
#define BINARY(name) KERNEL(name, ptx::name(a, b))

UNARY(rcp_approx_ftz)
UNARY(rsqrt_approx_ftz)
UNARY(sqrt_approx_ftz)
UNARY(ex2_approx_ftz)
UNARY(lg2_approx_ftz)
UNARY(rcp_approx)
UNARY(rsqrt_approx)
UNARY(sqrt_approx)
UNARY(ex2_approx)
UNARY(lg2_approx)
UNARY(sin_approx)
UNARY(cos_approx)
UNARY(tanh_approx)
UNARY(rcp_rn)
UNARY(sqrt_rn)
BINARY(div_approx)
BINARY(div_full)
BINARY(div_rn)

KERNEL(approximate_exp, approximate::exp(a))
KERNEL(approximate_sigmoid, approximate::sigmoid(a))
KERNEL(approximate_tanh, approximate::tanh(a))
KERNEL(approximate_pow, approximate::pow(a, b))
KERNEL(approximate_sin, approximate::sin(a))
KERNEL(approximate_cos, approximate::cos(a))
