// Lets the host's compiler build generated CUDA source as it is. It has only what that source uses,
// so anything new fails to compile until it is given a meaning here.
#pragma once

#include "tests/emulator/kernel_interface.h"

#define CINN_EMULATED

#define __global__ __attribute__((visibility("hidden")))
#define __device__
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

// Blocks run one at a time, so they can take turns with a static array. Those arrays are the only
// data without an initial value, so the linker's bounds of such data are those of shared memory.
#define __shared__ static __attribute__((used))
extern "C" __attribute__((visibility("hidden"))) char __bss_start[], _end[];

extern "C" {
cinn::emulator::ModuleState cinn_module_state = {__bss_start, _end};
}

// The casts make them read-only.
#define CINN_BUILT_IN(name) static_cast<const cinn::emulator::Coordinates&>(cinn_module_state.name)
#define threadIdx CINN_BUILT_IN(thread_index)
#define blockIdx CINN_BUILT_IN(block_index)
#define blockDim CINN_BUILT_IN(block_size)
#define gridDim CINN_BUILT_IN(grid_size)

#define __syncthreads() cinn_module_state.barrier(__LINE__)
#define __shfl_sync(mask, value, source_lane) cinn_shuffle(mask, value, source_lane, __LINE__)
#define __shfl_xor_sync(mask, value, bits) __shfl_sync(mask, value, threadIdx.x ^ (bits))
#define __shfl_up_sync(mask, value, delta) __shfl_sync(mask, value, cinn_lane_at(-int(delta)))
#define __shfl_down_sync(mask, value, delta) __shfl_sync(mask, value, cinn_lane_at(delta))
#define __syncwarp() void(__shfl_sync(0xffffffff, 0, 0))

// A thread whose neighbour would lie outside the warp reads from itself.
__forceinline__ int cinn_lane_at(int distance) {
  const unsigned lane = threadIdx.x % 32;
  return lane + distance < 32 ? lane + distance : lane;
}

#define CINN_SHUFFLE(Type, Bits)                                                            \
  __forceinline__ Type cinn_shuffle(unsigned mask, Type value, int source_lane, int line) { \
    const Bits bits = __builtin_bit_cast(Bits, value);                                      \
    const Bits received = cinn_module_state.shuffle(mask, bits, source_lane, line);         \
    return __builtin_bit_cast(Type, received);                                              \
  }
CINN_SHUFFLE(int, unsigned)
CINN_SHUFFLE(unsigned, unsigned)
CINN_SHUFFLE(float, unsigned)
CINN_SHUFFLE(long long, unsigned long long)
CINN_SHUFFLE(unsigned long long, unsigned long long)
CINN_SHUFFLE(double, unsigned long long)

// Threads take turns only at barriers and shuffles, so any update is atomic.
#define CINN_ATOMIC(name, Type, updated)                 \
  __forceinline__ Type name(Type* address, Type value) { \
    const Type old = *address;                           \
    *address = updated;                                  \
    return old;                                          \
  }
#define CINN_ATOMICS(Type)                                \
  CINN_ATOMIC(atomicAdd, Type, old + value)               \
  CINN_ATOMIC(atomicMin, Type, value < old ? value : old) \
  CINN_ATOMIC(atomicMax, Type, value > old ? value : old)
CINN_ATOMICS(int)
CINN_ATOMICS(unsigned)
CINN_ATOMICS(unsigned long long)

__forceinline__ unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
__forceinline__ float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
__forceinline__ long long __double_as_longlong(double x) {
  return __builtin_bit_cast(long long, x);
}
__forceinline__ double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

__forceinline__ int __clz(int x) { return x == 0 ? 32 : __builtin_clz(x); }
__forceinline__ int __clzll(long long x) { return x == 0 ? 64 : __builtin_clzll(x); }
__forceinline__ int __popc(unsigned x) { return __builtin_popcount(x); }
__forceinline__ int __popcll(unsigned long long x) { return __builtin_popcountll(x); }

// These two stand in for the PTX instruction cvt.
__forceinline__ float half_to_float(unsigned short bits) {
  return __builtin_bit_cast(_Float16, bits);
}
__forceinline__ unsigned short float_to_half(float value) {
  return __builtin_bit_cast(unsigned short, static_cast<_Float16>(value));
}

// The host's math library, whose last bits may differ from the device's. As in CUDA, the name
// without a suffix also has an overload for float.
#define CINN_UNARY(name)           \
  extern "C" double name(double);  \
  extern "C" float name##f(float); \
  __forceinline__ float name(float x) { return name##f(x); }
#define CINN_BINARY(name)                 \
  extern "C" double name(double, double); \
  extern "C" float name##f(float, float); \
  __forceinline__ float name(float x, float y) { return name##f(x, y); }
CINN_UNARY(acos)
CINN_UNARY(acosh)
CINN_UNARY(asin)
CINN_UNARY(asinh)
CINN_UNARY(atan)
CINN_UNARY(atanh)
CINN_UNARY(cbrt)
CINN_UNARY(ceil)
CINN_UNARY(cos)
CINN_UNARY(cosh)
CINN_UNARY(erf)
CINN_UNARY(erfc)
CINN_UNARY(exp)
CINN_UNARY(exp2)
CINN_UNARY(expm1)
CINN_UNARY(fabs)
CINN_UNARY(floor)
CINN_UNARY(log)
CINN_UNARY(log10)
CINN_UNARY(log1p)
CINN_UNARY(log2)
CINN_UNARY(nearbyint)
CINN_UNARY(rint)
CINN_UNARY(round)
CINN_UNARY(sin)
CINN_UNARY(sinh)
CINN_UNARY(sqrt)
CINN_UNARY(tan)
CINN_UNARY(tanh)
CINN_UNARY(trunc)
CINN_BINARY(atan2)
CINN_BINARY(copysign)
CINN_BINARY(fmax)
CINN_BINARY(fmin)
CINN_BINARY(fmod)
CINN_BINARY(pow)
extern "C" double fma(double, double, double);
extern "C" float fmaf(float, float, float);
__forceinline__ float fma(float x, float y, float z) { return fmaf(x, y, z); }

// These two convert to the type of whichever parameter of a kernel they are passed as.
struct CinnPointer {
  void* pointer;

  template <typename T>
  __forceinline__ operator T*() const {
    return static_cast<T*>(pointer);
  }
};

struct CinnValue {
  const void* address;

  template <typename T>
  __forceinline__ operator T() const {
    return *static_cast<const T*>(address);
  }
};

template <typename Function>
constexpr unsigned cinn_parameter_size = 0;
template <typename T>
constexpr unsigned cinn_parameter_size<void(T)> = sizeof(T);
