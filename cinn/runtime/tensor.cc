#include "cinn/runtime/tensor.h"

#include <cstring>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/runtime/memory_pool.h"

namespace cinn {

Tensor::Tensor(TensorType type) : Tensor(std::move(type), nullptr) {
  data_ = Allocate(type_.num_bytes());
}

Tensor::Tensor(TensorType type, std::shared_ptr<void> data, const Target& target)
    : type_(std::move(type)),
      data_(std::move(data)),
      target_(target.is_cuda() ? CudaTarget(target.device) : HostTarget()) {
  if (const std::string problem = ShapeProblem(type_.shape); !problem.empty()) {
    throw InvalidArgument(Cat("Tensor: shape ", ToString(type_.shape), " ", problem));
  }
}

Tensor Tensor::Borrow(TensorType type, void* data, const Target& target) {
  return {std::move(type), std::shared_ptr<void>(std::shared_ptr<void>(), data), target};
}

Tensor Tensor::FromScalars(TensorType type, const std::vector<Scalar>& values) {
  Tensor tensor(std::move(type));
  if (values.size() != tensor.type().num_elements()) {
    throw InvalidArgument(Cat("Tensor: got ", values.size(), " values for ", tensor.type()));
  }
  for (int64_t i = 0; i < values.size(); ++i) tensor.Set(i, values[i]);
  return tensor;
}

Tensor Tensor::Clone() const {
  CheckIsOnHost();
  Tensor copy(type_);
  if (type_.num_elements() > 0) std::memcpy(copy.data(), AddressOf(0), type_.num_bytes());
  return copy;
}

Scalar Tensor::At(int64_t offset) const {
  uint64_t bits = 0;
  std::memcpy(&bits, AddressOf(offset), SizeOf(dtype()));
  return dtype() == kBool ? Scalar(bits != 0) : Scalar::FromBits(dtype(), bits);
}

// NOLINTNEXTLINE(readability-make-member-function-const): it changes the elements.
void Tensor::Set(int64_t offset, Scalar value) {
  const uint64_t bits = value.CastTo(dtype()).bits();
  std::memcpy(AddressOf(offset), &bits, SizeOf(dtype()));
}

void Tensor::CheckIsOnHost() const {
  if (target_.is_cuda()) {
    throw InvalidArgument(Cat("Tensor: ", type_, " is on ", ToString(target_),
                              "; use CopyTo to bring it to the host"));
  }
}

void Tensor::CheckElementSize(size_t bytes) const {
  if (bytes != SizeOf(dtype())) {
    throw InvalidArgument(Cat("Tensor: cannot read ", type_, " as ", bytes, "-byte elements"));
  }
}

void* Tensor::AddressOf(int64_t offset) const {
  CheckIsOnHost();
  if (offset < 0 || offset >= type_.num_elements()) {
    throw InvalidArgument(Cat("Tensor: offset ", offset, " is outside ", type_));
  }
  if (data() == nullptr) throw InvalidArgument(Cat("Tensor: ", type_, " has a null data pointer"));
  return static_cast<std::byte*>(data()) + offset * SizeOf(dtype());
}

}  // namespace cinn
