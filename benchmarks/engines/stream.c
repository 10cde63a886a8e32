// Moves bytes as fast as this machine can, with next to no arithmetic.
#include <stdint.h>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define VECTOR_BYTES 64
#define STORE_NON_TEMPORAL(to, value) _mm512_stream_si512((__m512i*)(to), (__m512i)(value))
#elif defined(__AVX__)
#define VECTOR_BYTES 32
#define STORE_NON_TEMPORAL(to, value) _mm256_stream_si256((__m256i*)(to), (__m256i)(value))
#elif defined(__x86_64__)
#define VECTOR_BYTES 16
#define STORE_NON_TEMPORAL(to, value) _mm_stream_si128((__m128i*)(to), (__m128i)(value))
#else
#define VECTOR_BYTES 16
#define STORE_NON_TEMPORAL(to, value) (*(to) = (value))
#endif

typedef unsigned long long Vector __attribute__((vector_size(VECTOR_BYTES)));

enum { kBlockBytes = 256, kBlockVectors = kBlockBytes / VECTOR_BYTES };

// Walks `reads + writes` streams of `length` bytes side by side. They start `pitch` bytes apart at
// `memory`, which is aligned to kBlockBytes, as both sizes are. The result depends on every load,
// so that the compiler keeps them when nothing is written.
int64_t stream(char* memory, int64_t length, int64_t pitch, int reads, int writes,
               int non_temporal) {
  int64_t checksum = 0;
#pragma omp parallel reduction(^ : checksum)
  {
    Vector block[kBlockVectors] = {0};
#pragma omp for schedule(static) nowait
    for (int64_t offset = 0; offset < length; offset += kBlockBytes) {
      for (int s = 0; s < reads; ++s) {
        const Vector* from = (const Vector*)(memory + s * pitch + offset);
        for (int i = 0; i < kBlockVectors; ++i) block[i] += from[i];
      }
      for (int s = reads; s < reads + writes; ++s) {
        Vector* to = (Vector*)(memory + s * pitch + offset);
        if (non_temporal) {
          for (int i = 0; i < kBlockVectors; ++i) STORE_NON_TEMPORAL(to + i, block[i]);
        } else {
          for (int i = 0; i < kBlockVectors; ++i) to[i] = block[i];
        }
      }
    }
    Vector all = {0};
    for (int i = 0; i < kBlockVectors; ++i) all ^= block[i];
    for (int lane = 0; lane < VECTOR_BYTES / 8; ++lane) checksum ^= all[lane];
  }
  return checksum;
}
