#include "cinn/common/error.h"

namespace cinn {
namespace {

// A message may quote a user's text, and what() ends at the first NUL.
std::string WithNulsEscaped(std::string_view message) {
  std::string escaped;
  for (const char letter : message) {
    escaped += letter == '\0' ? std::string_view("\\x00") : std::string_view(&letter, 1);
  }
  return escaped;
}

}  // namespace

Error::Error(std::string_view what) : std::runtime_error(WithNulsEscaped(what)) {}

}  // namespace cinn
