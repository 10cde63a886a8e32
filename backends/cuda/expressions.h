// Types, constants, indices and scalar ops as CUDA C++.
#pragma once

#include <span>
#include <string>

#include "backends/cuda/helpers.h"
#include "cinn/ir/ir.h"

namespace cinn::cuda_backend {

// A half is the unsigned short that holds its bits.
std::string_view TypeName(DType dtype);

std::string Literal(const Scalar& value);

// int where that holds every value of the index and of its parts, and otherwise long long.
std::string_view IndexType(const Index& index);
std::string IndexExpression(const Index& index, Helpers& helpers);

// The operands are names or literals. `from` is the dtype of the last.
std::string Operation(ScalarOp op, std::span<const std::string> operands, DType from, DType to,
                      Helpers& helpers);

}  // namespace cinn::cuda_backend
