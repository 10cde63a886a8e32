// Saved names are UTF-8, since Python could return no others.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

namespace cinn::saving {

inline bool IsUtf8(std::string_view bytes) {
  // By the length of the sequence. A smaller code point has a shorter form.
  constexpr std::array<uint32_t, 5> kLeastCodePoints = {0, 0, 0x80, 0x800, 0x10000};
  for (size_t position = 0; position < bytes.size();) {
    const auto lead = static_cast<uint8_t>(bytes[position++]);
    const int length = std::countl_one(lead);
    if (length == 0) continue;
    if (length == 1 || length > 4 || bytes.size() - position < length - 1) return false;
    uint32_t code_point = lead & (0x7f >> length);
    for (int i = 1; i < length; ++i) {
      const auto next = static_cast<uint8_t>(bytes[position++]);
      if (std::countl_one(next) != 1) return false;
      code_point = (code_point << 6) | (next & 0x3f);
    }
    const bool is_surrogate = code_point >= 0xd800 && code_point <= 0xdfff;
    if (code_point < kLeastCodePoints[length] || code_point > 0x10ffff || is_surrogate)
      return false;
  }
  return true;
}

}  // namespace cinn::saving
