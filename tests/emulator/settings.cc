#include "tests/emulator/settings.h"

#include <charconv>
#include <cstdlib>
#include <limits>
#include <string_view>

#include "tests/emulator/failure.h"

namespace cinn::emulator {
namespace {

std::string_view ReadText(const char* name, std::string_view fallback) {
  const char* text = std::getenv(name);
  return text != nullptr && *text != '\0' ? text : fallback;
}

template <typename Number>
Number ReadNumber(const char* name, Number fallback) {
  const std::string_view text = ReadText(name, "");
  if (text.empty()) return fallback;
  Number value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end() || value < 0) {
    throw Failure(Status::kInvalidValue, name, " must be a whole number, got '", text, "'");
  }
  return value;
}

ThreadOrder ReadOrder(const char* name) {
  const std::string_view text = ReadText(name, "both");
  if (text == "forward") return ThreadOrder::kForward;
  if (text == "reverse") return ThreadOrder::kReverse;
  if (text == "both") return ThreadOrder::kBoth;
  throw Failure(Status::kInvalidValue, name, " must be forward, reverse or both, got '", text, "'");
}

}  // namespace

const Settings& GetSettings() {
  // Never destroyed: cinn may call the driver while the process exits.
  static const Settings& settings = *new Settings{
      .order = ReadOrder("CINN_EMULATOR_ORDER"),
      .sanitize = ReadNumber("CINN_EMULATOR_SANITIZE", 0) != 0,
      .device_count = ReadNumber("CINN_EMULATOR_DEVICES", 1),
      .compute_capability = ReadNumber("CINN_EMULATOR_ARCH", 90),
      .memory_bytes = ReadNumber("CINN_EMULATOR_MEMORY", int64_t{16} << 30),
      .max_grid_size = ReadNumber("CINN_EMULATOR_MAX_GRID", std::numeric_limits<int>::max()),
      .cache_folder = ReadText("CINN_EMULATOR_CACHE", CINN_EMULATOR_DEFAULT_CACHE),
  };
  return settings;
}

}  // namespace cinn::emulator
