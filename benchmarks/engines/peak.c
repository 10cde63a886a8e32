// Multiplies and adds as fast as this machine can, and touches no memory.
#include <omp.h>
#include <stdint.h>

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

typedef float Vector __attribute__((vector_size(VECTOR_BYTES)));

// Enough independent chains to hide the latency, and few enough to stay in registers.
enum { kChains = 12, kLanes = VECTOR_BYTES / sizeof(float) };

// Shares `count` multiply-adds among the threads. The result depends on all of them.
float multiply_add(int64_t count, float factor) {
  float total = 0;
#pragma omp parallel reduction(+ : total)
  {
    Vector chains[kChains];
    for (int i = 0; i < kChains; ++i) chains[i] = (Vector){0} + (float)i;
    const int64_t steps = count / kLanes / kChains / omp_get_num_threads();
    for (int64_t step = 0; step < steps; ++step) {
#pragma GCC unroll 12
      for (int i = 0; i < kChains; ++i) chains[i] = chains[i] * factor + factor;
    }
    for (int i = 1; i < kChains; ++i) chains[0] += chains[i];
    for (int lane = 0; lane < kLanes; ++lane) total += chains[0][lane];
  }
  return total;
}
