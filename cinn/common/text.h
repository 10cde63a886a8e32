// Building messages and listings.
#pragma once

#include <ostream>
#include <sstream>
#include <string>
#include <string_view>

namespace cinn {

/// Throws if memory runs out. A plain stream would drop the rest of the text, and text serves as
/// source code and as the keys of caches.
struct TextStream : std::ostringstream {
  TextStream() { exceptions(badbit); }
};

/// Streams each part into one string.
template <typename... Parts>
std::string Cat(const Parts&... parts) {
  TextStream out;
  (out << ... << parts);
  return std::move(out).str();
}

/// Streams `format(item)` for each item, with `separator` between them.
template <typename Range, typename Format>
std::string Join(const Range& items, std::string_view separator, Format format) {
  TextStream out;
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
