#include "cinn/graph/attribute.h"

#include <algorithm>
#include <iomanip>

#include "cinn/common/overloaded.h"
#include "cinn/common/text.h"

namespace cinn {
namespace {

std::string Quote(const std::string& text) { return Cat(std::quoted(text)); }

std::string Abbreviate(const Tensor& tensor) {
  constexpr int64_t kMaxShown = 8;
  const int64_t count = tensor.type().num_elements();
  std::vector<Scalar> shown(std::min(count, kMaxShown));
  for (int64_t i = 0; i < std::ssize(shown); ++i) shown[i] = tensor.At(i);
  return Cat("[", Join(shown), count > kMaxShown ? ", ...]" : "]");
}

}  // namespace

std::string ToString(const Attribute& attribute) {
  return std::visit(Overloaded{
                        [](Scalar number) { return Cat(number); },
                        [](DType dtype) { return Cat(dtype); },
                        [](const std::string& text) { return Quote(text); },
                        [](const std::vector<std::string>& texts) {
                          return Cat("[", Join(texts, ", ", Quote), "]");
                        },
                        [](const Tensor& tensor) { return Abbreviate(tensor); },
                        []<typename Number>(const std::vector<Number>& numbers) {
                          return Cat("[", Join(numbers, ", ", [](Number n) { return Scalar(n); }),
                                     "]");
                        },
                    },
                    attribute);
}

}  // namespace cinn
