// Building messages and listings.
#pragma once

#include <ostream>
#include <sstream>
#include <string>
#include <string_view>

namespace cinn {

/// Streams each part into one string.
template <typename... Parts>
std::string Cat(const Parts&... parts) {
  std::ostringstream out;
  (out << ... << parts);
  return std::move(out).str();
}

/// Streams `format(item)` for each item, with `separator` between them.
template <typename Range, typename Format>
std::string Join(const Range& items, std::string_view separator, Format format) {
  std::ostringstream out;
  std::string_view before;
  for (const auto& item : items) {
    out << before << format(item);
    before = separator;
  }
  return std::move(out).str();
}

template <typename Range>
std::string Join(const Range& items, std::string_view separator = ", ") {
  return Join(items, separator, [](const auto& item) { return item; });
}

}  // namespace cinn
