// From the bytes of a file to its program. Nothing in them is trusted.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "cinn/graph/program.h"

namespace cinn::saving {

// Fills the span, which is never empty, with the next bytes.
using Source = std::function<void(std::span<char>)>;

// Reads at most `size` bytes, once and in order. Time and memory are linear in `size`. Throws
// InvalidArgument with a message that starts with `subject`, such as "load: 'model.cinn'".
Program Decode(std::string_view subject, int64_t size, const Source& source);

Program Decode(std::string_view subject, std::string_view bytes);

}  // namespace cinn::saving
