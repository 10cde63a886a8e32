// Deciding which random numbers calls draw.
#pragma once

#include <cstdint>
#include <optional>

namespace cinn {

// This thread's calls all use `key`, until UnpinRandomKey. Without one, it is drawn as in a call.
void PinRandomKey(std::optional<uint64_t> key);
void UnpinRandomKey();

}  // namespace cinn
