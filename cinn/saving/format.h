// What writing and reading a saved program agree on. docs/saving.md describes the format, and says
// what may change in it.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string_view>

#include "cinn/common/dtype.h"

namespace cinn::saving {

static_assert(std::endian::native == std::endian::little,
              "numbers are saved as they lie in memory");

// A transfer that takes the file for text changes one of these.
inline constexpr std::string_view kSignature = "\211CINN\r\n\032";

inline constexpr uint32_t kVersion = 1;

inline constexpr int64_t kChecksumBytes = sizeof(uint32_t);
// The signature, the version, the length of the file, and their checksum.
inline constexpr int64_t kHeaderBytes = 24;

// A dtype's code is its position here.
inline constexpr std::array kSavedDTypes = {
    kBool,   kInt8,   kInt16,   kInt32,    kInt64,   kUInt8,   kUInt16,
    kUInt32, kUInt64, kFloat16, kBFloat16, kFloat32, kFloat64,
};

enum class AttributeKind : uint8_t {
  kScalar = 0,
  kDType = 1,
  kText = 2,
  kInts = 3,
  kDoubles = 4,
  kTexts = 5,
  kTensor = 6,
};

// Elements are moved in pieces that are still in the cache when their checksum is taken.
inline constexpr int64_t kPieceBytes = int64_t{256} << 10;

}  // namespace cinn::saving
