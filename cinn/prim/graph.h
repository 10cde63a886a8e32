// The primitive graph: what every op decomposes into, and all that later stages know.
#pragma once

#include <iosfwd>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "cinn/common/scalar_op.h"
#include "cinn/common/tensor_type.h"
#include "cinn/index/index.h"
#include "cinn/prim/routine.h"
#include "cinn/runtime/tensor.h"

namespace cinn::prim {

// A position in Graph::nodes.
using NodeId = int;

// The argument at `position` of a call.
struct Input {
  int position;
};

// One value everywhere. Any empty tensor but an Input is also a Fill.
struct Fill {
  Scalar value;
};

// Elements known at compile time.
struct Literal {
  Tensor data;
};

// The int64 values 0, 1, 2... of a 1-D tensor.
struct Iota {};

// A uint64 of shape [] that differs from call to call.
struct RandomKey {};

// `op` on each element. All operands have the node's shape.
struct Map {
  ScalarOp op;
};

// Each element is the operand's at `coordinates`, in which variable k is this node's axis k.
struct View {
  std::vector<Index> coordinates;
};

// Each int64 of the operand as a position in [0, extent). Computing an element for which there is
// none makes the call fail.
struct CheckIndex {
  int64_t extent;
  bool counts_from_end;       // Whether -extent to -1 are positions too.
  std::string_view argument;  // Static text, for the error.
};

// A view of the first operand, but for `axes`. The coordinate along each of those is an element of
// a further operand, clamped to the axis. These operands are int64, and have the node's shape.
struct Gather {
  std::vector<Index> coordinates;
  Axes axes;
};

// The operands, one after another along `axis`.
struct Concat {
  int64_t axis;
  Shape starts;  // Of each operand, followed by the end of the last.
  // For more pieces than one kernel can choose among: each operand gets a kernel of its own.
  bool is_written_in_parts = false;
};

// The first operand, with element i of the second in the place of element first + i * strides. The
// strides are positive.
struct Overlay {
  Shape first;
  Shape strides;
};

// Combines the operand along `axes`, and drops them. The axes ascend.
struct Reduce {
  ScalarOp combiner;
  Axes axes;
  // If so, the terms are taken one by one in row-major order. Otherwise in any order.
  bool is_ordered = false;
  // The terms at which this is not negative may be left out, but for the first term. It is set only
  // after the last rewrite.
  std::optional<Index> cutoff;
};

// Sums the products of two operands of one shape along `axes`, and drops them. The axes ascend. A
// product need not be rounded before it is added. The operands are usually broadcasts.
struct Contract {
  Axes axes;
  // The rest is set only after the last rewrite. A product is zero unless all of these are negative
  // at its place.
  std::vector<Index> conditions;
  std::optional<Index> cutoff;  // As in a Reduce.
  // Which operand they are, if it gives the scores of an attention that is long or has a cutoff.
  std::optional<size_t> keys;
};

struct Node {
  std::variant<Input, Fill, Literal, Iota, RandomKey, Map, View, CheckIndex, Gather, Concat,
               Overlay, Reduce, Contract, Call>
      kind;
  TensorType type;
  std::vector<NodeId> operands;
  std::string_view origin;  // The op that this came from. Static text, never the user's.
  bool is_stored = false;   // Even if it is cheap. It is set only after the last rewrite.

  template <typename Kind>
  const Kind* As() const {
    return std::get_if<Kind>(&kind);
  }

  // Of a Reduce or a Contract; otherwise null.
  const Axes* reduced_axes() const;

  // Whether it combines floats in an order that its kernel picks. Two kernels may then disagree in
  // the last bits, so a program must compute it only once.
  bool depends_on_order() const { return reduced_axes() != nullptr && IsFloat(type.dtype); }
};

struct Graph {
  std::vector<TensorType> inputs;
  std::vector<Node> nodes;      // Operands come before their users.
  std::vector<NodeId> outputs;  // Any nodes, repeats allowed.

  NodeId Append(Node node);
};

// One variable for each axis of `shape`, numbered from 0.
std::vector<Index> AxisVariables(const Shape& shape);

// The operand's coordinates for the view's element at `position`.
std::vector<Index> Apply(const View& view, const std::vector<Index>& position);

// Whether `node` is a view that shows all elements of its operand in their order.
bool IsReshape(const Graph& graph, const Node& node);

// Composing reshapes with transposes can double the size of coordinates each time. Past this
// point it is better to store the value.
bool IsTooIntricate(const std::vector<Index>& coordinates);

// For each node, how often it is an operand or an output.
std::vector<int> CountUsers(const Graph& graph);

// Visits the nodes in order. Each has its operands updated first, and its users then refer to the
// id that `replace` returns for it.
void ReplaceNodes(Graph& graph, const std::function<NodeId(NodeId)>& replace);

// Equal for two nodes only if they compute the same thing from the same operands. A large literal
// is known by its address, so keys compare only while it is alive.
std::string StructuralKey(const Node& node);
bool IsLargeLiteral(const Node& node);

// Throws InternalError if the graph breaks a rule stated in this file.
void Verify(const Graph& graph);

std::ostream& operator<<(std::ostream& out, const Graph& graph);

}  // namespace cinn::prim
