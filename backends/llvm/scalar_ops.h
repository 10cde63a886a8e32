// Each ScalarOp in LLVM IR, on scalars and vectors alike.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "cinn/ir/ir.h"

namespace cinn::llvm_backend {

// A bool is an i1, and a half the i16 that holds its bits.
llvm::Type* ValueType(llvm::LLVMContext& context, ir::Type type);

struct Operation {
  ScalarOp op;
  llvm::ArrayRef<llvm::Value*> operands;
  DType from;  // The dtype of the last operand.
  ir::Type result;
};

// `vector_bytes` is the width of the processor's registers.
llvm::Value* EmitOperation(llvm::IRBuilder<>& builder, const Operation& operation,
                           int vector_bytes);

}  // namespace cinn::llvm_backend
