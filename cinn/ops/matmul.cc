// Matrix products.
#include <algorithm>
#include <numeric>

#include "cinn/ops/families.h"

namespace cinn::ops {
namespace {

using prim::Value;

// An operand seen as a batch of matrices. The product sums over `depth` and keeps `width`.
struct Matrices {
  Shape batch;
  int64_t width = 1;
  int64_t depth = 1;
  bool is_depth_last = true;
};

struct Product {
  Matrices x;
  Matrices y;
  Shape batch;  // Both operands' have its rank.
  Shape result;

  // The loops: the batch, then rows, columns and depth.
  Shape domain() const {
    Shape shape = batch;
    shape.insert(shape.end(), {x.width, y.width, x.depth});
    return shape;
  }
};

void CheckProduct(const OpCall& op, const Product& product) {
  op.CheckSameDType(1, 0);
  if (product.x.depth != product.y.depth) {
    throw op.Error("y", "is ", op.Type(1), " and gives ", product.y.depth,
                   " terms to each sum, but 'x' is ", op.Type(0), " and gives ", product.x.depth);
  }
  Shape loops = product.domain();
  std::erase(loops, 1);
  if (!ShapeProblem(loops).empty()) {
    throw op.Error("y", "is ", op.Type(1), ", whose product with 'x', ", op.Type(0),
                   ", takes more than 2^48 multiplications");
  }
}

// The operand at each point of the domain. `width_axis` is its own axis there.
Value Factor(Value operand, const Matrices& matrices, const Shape& domain, int64_t width_axis) {
  Shape shape = matrices.batch;
  shape.insert(shape.end(), {matrices.width, matrices.depth});
  Axes axes(matrices.batch.size());
  std::iota(axes.begin(), axes.end(), 0);
  axes.insert(axes.end(), {width_axis, std::ssize(domain) - 1});
  if (!matrices.is_depth_last) {
    std::iter_swap(shape.rbegin(), shape.rbegin() + 1);
    std::iter_swap(axes.rbegin(), axes.rbegin() + 1);
  }
  prim::Builder& b = operand.builder();
  return b.Broadcast(b.Reshape(operand, shape), domain, axes);
}

Value Multiply(prim::Builder& b, const Product& product, const Values& in) {
  const Shape domain = product.domain();
  const int64_t rank = std::ssize(domain);
  const Value x = Factor(in[0], product.x, domain, rank - 3);
  const Value y = Factor(in[1], product.y, domain, rank - 2);
  return b.Reshape(b.Contract(x, y, {rank - 1}), product.result);
}

Matrices MatmulOperand(const OpCall& op, int operand, bool is_depth_last) {
  const Shape& shape = op.Type(operand).shape;
  if (shape.empty()) {
    throw op.Error(op.OperandName(operand), "must have at least one dimension, got ",
                   op.Type(operand));
  }
  if (shape.size() == 1) return {.depth = shape[0]};
  const int64_t rows = shape[shape.size() - 2];
  return {.batch = {shape.begin(), shape.end() - 2},
          .width = is_depth_last ? rows : shape.back(),
          .depth = is_depth_last ? shape.back() : rows,
          .is_depth_last = is_depth_last};
}

Product MatmulProduct(const OpCall& op) {
  Product product{.x = MatmulOperand(op, 0, !op.Flag("transpose_x")),
                  .y = MatmulOperand(op, 1, op.Flag("transpose_y"))};
  Shape& x = product.x.batch;
  Shape& y = product.y.batch;
  const size_t rank = std::max(x.size(), y.size());
  x.insert(x.begin(), rank - x.size(), 1);
  y.insert(y.begin(), rank - y.size(), 1);
  for (size_t axis = 0; axis < rank; ++axis) {
    if (x[axis] != y[axis] && x[axis] != 1 && y[axis] != 1) {
      throw op.Error("y", "is ", op.Type(1), ", whose batch dimensions do not broadcast with 'x', ",
                     op.Type(0));
    }
    product.batch.push_back(x[axis] == 1 ? y[axis] : x[axis]);
  }
  product.result = product.batch;
  if (op.Type(0).rank() > 1) product.result.push_back(product.x.width);
  if (op.Type(1).rank() > 1) product.result.push_back(product.y.width);
  if (product.result.empty()) product.result = {1};
  return product;
}

Values DecomposeMatmul(prim::Builder& b, const OpCall& op, const Values& in) {
  const Value sum = Multiply(b, MatmulProduct(op), in);
  const double alpha = op.Number("alpha").ToDouble();
  return {alpha == 1 ? sum : sum * alpha};
}

// The operand's shape, cut after as many dimensions as attribute `key` says.
std::pair<Shape, Shape> RowsAndColumns(const OpCall& op, int operand, std::string_view key) {
  const TensorType& type = op.Type(operand);
  const int64_t count = op.Int(key);
  if (count < -type.rank() || count > type.rank()) {
    throw op.Error(key, "must be from ", -type.rank(), " to ", type.rank(), " for ", type, ", got ",
                   count);
  }
  const auto cut = (count < 0 ? type.shape.end() : type.shape.begin()) + count;
  return {Shape(type.shape.begin(), cut), Shape(cut, type.shape.end())};
}

Product MulProduct(const OpCall& op) {
  auto [result, x_depth] = RowsAndColumns(op, 0, "x_num_col_dims");
  auto [y_depth, y_width] = RowsAndColumns(op, 1, "y_num_col_dims");
  const bool transposes = op.Flag("is_infer");
  if (transposes) std::swap(y_depth, y_width);
  const Matrices x{.width = NumElements(result), .depth = NumElements(x_depth)};
  const Matrices y{
      .width = NumElements(y_width), .depth = NumElements(y_depth), .is_depth_last = transposes};
  result.insert(result.end(), y_width.begin(), y_width.end());
  return {.x = x, .y = y, .result = result.empty() ? Shape{1} : result};
}

Values DecomposeMul(prim::Builder& b, const OpCall& op, const Values& in) {
  return {Multiply(b, MulProduct(op), in)};
}

template <auto ProductOf>
Types InferProduct(const OpCall& op) {
  const Product product = ProductOf(op);
  CheckProduct(op, product);
  return {{op.Type(0).dtype, product.result}};
}

Types InferMatmul(const OpCall& op) {
  op.Number("alpha");
  return InferProduct<MatmulProduct>(op);
}

constexpr OpDef kOps[] = {
    {.name = "matmul",
     .operands = {"x", "y"},
     .dtypes = kFloats,
     .infer = InferMatmul,
     .decompose = DecomposeMatmul},
    {.name = "mul",
     .operands = {"x", "y"},
     .dtypes = kFloats,
     .infer = InferProduct<MulProduct>,
     .decompose = DecomposeMul},
};

}  // namespace

std::span<const OpDef> MatmulOps() { return kOps; }

}  // namespace cinn::ops
