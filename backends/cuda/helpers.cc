#include "backends/cuda/helpers.h"

#include <algorithm>

#include "cinn/common/check.h"

namespace cinn::cuda_backend {
namespace {

struct Helper {
  std::string_view name;
  std::string_view definition;
};

// The emulator that tests run on supplies its own forms of those that hold PTX.
constexpr Helper kHelpers[] = {
    {"Pack", R"(template <typename T, int N>
struct alignas(sizeof(T) * N < 16 ? sizeof(T) * N : 16) Pack {
  T lane[N];
};
)"},
    {"least", R"(template <typename T>
__device__ __forceinline__ T least(T x, T y) { return y < x ? y : x; }
)"},
    {"greatest", R"(template <typename T>
__device__ __forceinline__ T greatest(T x, T y) { return y > x ? y : x; }
)"},
    {"opaque", R"(// Hides from the optimiser that this was a narrower integer.
__device__ __forceinline__ int opaque(int x) {
  asm("" : "+r"(x));
  return x;
}
)"},
    {"least_or_nan", R"(template <typename T>
__device__ __forceinline__ T least_or_nan(T x, T y) { return y < x || y != y ? y : x; }
)"},
    {"greatest_or_nan", R"(template <typename T>
__device__ __forceinline__ T greatest_or_nan(T x, T y) { return y > x || y != y ? y : x; }
)"},
    {"power", R"(template <typename Unsigned>
__device__ __forceinline__ Unsigned power(Unsigned base, Unsigned exponent) {
  Unsigned result = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) {
    if (exponent & 1) result *= base;
  }
  return result;
}
)"},
    {"saturate_to", R"(template <typename Integer, typename Real>
__device__ __forceinline__ Integer saturate_to(Real x, Integer lowest, Integer highest) {
  return x != x ? 0 : x <= Real(lowest) ? lowest : x >= Real(highest) ? highest : Integer(x);
}
)"},
    {"half_to_float", R"(#ifndef CINN_EMULATED
__device__ __forceinline__ float half_to_float(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}
#endif
)"},
    {"float_to_half", R"(#ifndef CINN_EMULATED
__device__ __forceinline__ unsigned short float_to_half(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}
#endif
)"},
    {"float_to_bfloat", R"(// Rounds to nearest even.
__device__ __forceinline__ unsigned short float_to_bfloat(float value) {
#if __CUDA_ARCH__ >= 800
  unsigned short rounded;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded) : "f"(value));
  return rounded;
#else
  const unsigned bits = __float_as_uint(value);
  return (value != value ? bits | 0x400000u : bits + 0x7FFFu + (bits >> 16 & 1u)) >> 16;
#endif
}
)"},
};

}  // namespace

std::string_view Helpers::Use(std::string_view name) {
  const Helper* helper = std::ranges::find(kHelpers, name, &Helper::name);
  Check(helper != std::end(kHelpers), "no CUDA helper is called ", name);
  return *used_.insert(helper->name).first;
}

std::string Helpers::Definitions() const {
  std::string text;
  for (const Helper& helper : kHelpers) {
    if (used_.contains(helper.name)) text += Cat(helper.definition, "\n");
  }
  return text;
}

}  // namespace cinn::cuda_backend
