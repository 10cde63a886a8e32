/// @file
/// Dense arrays in the memory of the host or a GPU.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "cinn/common/scalar.h"
#include "cinn/common/target.h"
#include "cinn/common/tensor_type.h"

namespace cinn {

/// A contiguous row-major array. Copies of a Tensor share its elements.
///
/// For a tensor on a GPU, `Clone`, `elements`, `At` and `Set` throw InvalidArgument: use `CopyTo`.
class Tensor {
 public:
  /// Allocates uninitialised elements on the host.
  /// @throws InvalidArgument if the shape is invalid, OutOfMemory if it is too large.
  explicit Tensor(TensorType type);

  /// Uses the elements at `data`, in `target`'s memory, without copying them. They need no
  /// alignment.
  Tensor(TensorType type, std::shared_ptr<void> data, const Target& target = HostTarget());

  /// Like the constructor above, for memory that the caller keeps alive.
  static Tensor Borrow(TensorType type, void* data, const Target& target = HostTarget());

  /// Copies `values`, converting each to the tensor's dtype as `cast` does.
  /// @throws InvalidArgument if their number is not the shape's.
  static Tensor FromScalars(TensorType type, const std::vector<Scalar>& values);

  /// A tensor with the same elements, in memory of its own.
  /// @throws InvalidArgument if there are elements and the data pointer is null.
  Tensor Clone() const;

  const TensorType& type() const { return type_; }
  DType dtype() const { return type_.dtype; }
  const Shape& shape() const { return type_.shape; }
  const Target& target() const { return target_; }
  void* data() const { return data_.get(); }

  /// The elements. Halves are uint16_t bit patterns.
  /// @throws InvalidArgument if `Element` is not of the dtype's size.
  template <typename Element>
  std::span<Element> elements() const {
    CheckIsOnHost();
    CheckElementSize(sizeof(Element));
    return {static_cast<Element*>(data()), static_cast<size_t>(type_.num_elements())};
  }

  /// Reads and writes the element at a row-major offset, in any dtype.
  /// @throws InvalidArgument if the offset is out of range.
  Scalar At(int64_t offset) const;
  void Set(int64_t offset, Scalar value);

 private:
  friend struct TensorInternals;

  void CheckIsOnHost() const;
  void CheckElementSize(size_t bytes) const;
  void* AddressOf(int64_t offset) const;

  TensorType type_;
  std::shared_ptr<void> data_;
  Target target_;
};

}  // namespace cinn
