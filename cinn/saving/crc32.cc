#include "cinn/saving/crc32.h"

#include <array>

namespace cinn::saving {
namespace {

constexpr uint32_t kReversedPolynomial = 0xedb88320;

// The bytes of one step are looked up independently, so their latencies overlap.
constexpr int kStepBytes = 16;

// Entry [n][byte] is the remainder of that byte followed by n zero bytes.
constexpr auto kRemainders = [] {
  std::array<std::array<uint32_t, 256>, kStepBytes> remainders{};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t remainder = byte;
    for (auto& table : remainders) {
      for (int bit = 0; bit < 8; ++bit) {
        remainder = (remainder >> 1) ^ ((remainder & 1) * kReversedPolynomial);
      }
      table[byte] = remainder;
    }
  }
  return remainders;
}();

}  // namespace

uint32_t Crc32(std::string_view bytes, uint32_t previous) {
  uint32_t state = ~previous;
  for (; bytes.size() >= kStepBytes; bytes.remove_prefix(kStepBytes)) {
    uint32_t next = 0;
    // Last to first, since only the first four wait for the state.
#pragma GCC unroll 16
    for (int i = kStepBytes - 1; i >= 0; --i) {
      const uint32_t carried = i < 4 ? state >> (8 * i) : 0;
      next ^= kRemainders[kStepBytes - 1 - i][static_cast<uint8_t>(bytes[i] ^ carried)];
    }
    state = next;
  }
  for (const char byte : bytes) {
    state = (state >> 8) ^ kRemainders[0][static_cast<uint8_t>(byte ^ state)];
  }
  return ~state;
}

}  // namespace cinn::saving
