#include "tests/emulator/address_sanitizer.h"

#include <dlfcn.h>

namespace cinn::emulator {
namespace {

using RegionFunction = void (*)(const void* begin, size_t bytes);

RegionFunction Find(const char* name) {
  return reinterpret_cast<RegionFunction>(dlsym(RTLD_DEFAULT, name));
}

const RegionFunction kPoison = Find("__asan_poison_memory_region");
const RegionFunction kUnpoison = Find("__asan_unpoison_memory_region");

}  // namespace

bool HasAddressSanitizer() { return kPoison != nullptr; }

void ForbidAccess(std::span<std::byte> bytes) {
  if (kPoison != nullptr) kPoison(bytes.data(), bytes.size());
}

void AllowAccess(std::span<std::byte> bytes) {
  if (kUnpoison != nullptr) kUnpoison(bytes.data(), bytes.size());
}

}  // namespace cinn::emulator
