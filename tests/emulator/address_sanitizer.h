// Talks to AddressSanitizer's run time, if the process has it. The emulator itself is built
// without.
#pragma once

#include <cstddef>
#include <span>

namespace cinn::emulator {

bool HasAddressSanitizer();

// With no sanitizer, these do nothing.
void ForbidAccess(std::span<std::byte> bytes);
void AllowAccess(std::span<std::byte> bytes);

}  // namespace cinn::emulator
