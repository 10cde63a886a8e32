#include "tests/support/tensors.h"

#include <cmath>
#include <random>

namespace cinn::test {

Position PositionOf(int64_t offset, const Shape& shape) {
  Position position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0;) {
    position[axis] = offset % shape[axis];
    offset /= shape[axis];
  }
  return position;
}

int64_t OffsetOf(const Position& position, const Shape& shape) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] != 1) offset = offset * shape[axis] + position.at(axis);
  }
  return offset;
}

Tensor Generate(const TensorType& type, const std::function<Scalar(int64_t)>& element) {
  Tensor tensor(type);
  const int64_t count = type.num_elements();
  for (int64_t offset = 0; offset < count; ++offset) tensor.Set(offset, element(offset));
  return tensor;
}

Tensor Iota(const Shape& shape, DType dtype) {
  return Generate({dtype, shape}, [](int64_t offset) { return offset; });
}

Tensor Remainders(const Shape& shape, int divisor) {
  return Generate({kFloat32, shape}, [&](int64_t offset) { return offset % divisor; });
}

Tensor RandomNormal(const Shape& shape, double scale, int seed, DType dtype) {
  std::mt19937_64 engine(seed);
  std::normal_distribution<double> normal;
  return Generate({dtype, shape}, [&](int64_t) { return scale * normal(engine); });
}

Tensor Random(const TensorType& type, int seed) {
  if (IsFloat(type.dtype)) return RandomNormal(type.shape, 1, seed, type.dtype);
  std::mt19937_64 engine(seed);
  return Generate(type, [&](int64_t) { return type.dtype == kBool ? engine() % 2 : engine(); });
}

Tensor EdgeValues(DType dtype) {
  std::vector<Scalar> values = {0, 1, -1, 2, -2, 3, -3, 7, -7, 8, 15, 16, 31, 32, 63, 64, 100};
  const Scalar lowest = Scalar::Lowest(dtype);
  const Scalar highest = Scalar::Highest(dtype);
  values.insert(values.end(), {lowest, highest});
  // For a float, the greatest finite value; for an integer, the one below the greatest.
  values.push_back(Scalar::FromBits(dtype, highest.bits() - 1));
  if (IsFloat(dtype)) {
    const Scalar below_half = Scalar::FromBits(dtype, Scalar(0.5).CastTo(dtype).bits() - 1);
    values.insert(values.end(),
                  {-0.0, 0.1, -0.3, 0.5, -0.5, 1.5, 2.5, -2.5, 3e-9, 200, -200, NAN, below_half});
  } else {
    values.push_back(Scalar::FromBits(dtype, lowest.bits() + 1));
  }
  return Tensor::FromScalars({dtype, {std::ssize(values)}}, values);
}

}  // namespace cinn::test
