// The checksum of zlib, gzip and PNG.
#pragma once

#include <cstdint>
#include <string_view>

namespace cinn::saving {

// `previous` is the checksum of all that came before `bytes`.
uint32_t Crc32(std::string_view bytes, uint32_t previous = 0);

}  // namespace cinn::saving
