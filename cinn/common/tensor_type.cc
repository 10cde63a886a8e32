#include "cinn/common/tensor_type.h"

#include <algorithm>

#include "cinn/common/text.h"

namespace cinn {

std::string ShapeProblem(const Shape& shape) {
  if (shape.size() > kMaxRank) return Cat("has more than ", kMaxRank, " dimensions");
  int64_t room = kMaxElements;
  for (const int64_t extent : shape) {
    if (extent < 0) return "has a negative dimension";
    room /= std::max<int64_t>(extent, 1);
  }
  return room == 0 ? "has more than 2^48 elements" : "";
}

int64_t NumElements(const Shape& shape) {
  int64_t count = 1;
  for (const int64_t extent : shape) count *= extent;
  return count;
}

std::string ToString(const Shape& shape) { return Cat("[", Join(shape), "]"); }

std::ostream& operator<<(std::ostream& out, const TensorType& type) {
  return out << type.dtype << ToString(type.shape);
}

}  // namespace cinn
