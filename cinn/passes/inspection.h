// Questions about one instruction.
#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <vector>

#include "cinn/graph/op_call.h"
#include "cinn/graph/program.h"
#include "cinn/prim/graph.h"

namespace cinn::passes {

// Reads the instruction's attributes, and must not outlive it.
inline OpCall CallOf(const Instruction& instruction) {
  return {instruction.def(), instruction.inputs(), instruction.attrs()};
}

inline bool IsOneOf(const Instruction& instruction, std::span<const std::string_view> ops) {
  return std::ranges::find(ops, instruction.op_type()) != ops.end();
}

// True for an elementwise op whose two operands broadcast against each other.
bool IsBinary(const Instruction& instruction);

// The program of this instruction alone. Its inputs are the operands, without repeats.
Program Isolate(const Instruction& instruction);

// What the instruction computes from the inputs of Isolate, as simplified primitives.
prim::Graph PrimitivesOf(const Instruction& instruction);

// For each axis of a transpose's result, the axis of its operand.
Axes PermutationOf(const Instruction& transpose);

}  // namespace cinn::passes
