// NetBuilder's ops that rearrange elements.
#include "cinn/frontend/net_builder.h"

namespace cinn {

// Views.

Variable NetBuilder::Reshape(const Variable& x, const Shape& shape) {
  return Record("reshape", {x}, {{"shape", shape}});
}

Variable NetBuilder::Transpose(const Variable& x, const Axes& axis) {
  return Record("transpose", {x}, {{"axis", axis}});
}

Variable NetBuilder::Squeeze(const Variable& a, const Axes& axes) {
  return Record("squeeze", {a}, {{"axes", axes}});
}

Variable NetBuilder::ExpandDims(const Variable& x, const Axes& axes) {
  return Record("expand_dims", {x}, {{"axes", axes}});
}

Variable NetBuilder::BroadcastTo(const Variable& x, const Shape& out_shape,
                                 const Axes& broadcast_axes) {
  return Record("broadcast_to", {x},
                {{"out_shape", out_shape}, {"broadcast_axes", broadcast_axes}});
}

Variable NetBuilder::BroadcastTo(const Variable& x, const Shape& out_shape) {
  return Record("broadcast_to", {x}, {{"out_shape", out_shape}});
}

Variable NetBuilder::Slice(const Variable& x, const Axes& axes, const std::vector<int64_t>& starts,
                           const std::vector<int64_t>& ends,
                           const std::vector<int64_t>& infer_flags,
                           const std::vector<int64_t>& strides, const Axes& decrease_axis) {
  return Record("slice", {x},
                {{"axes", axes},
                 {"starts", starts},
                 {"ends", ends},
                 {"infer_flags", infer_flags},
                 {"strides", strides},
                 {"decrease_axis", decrease_axis}});
}

Variable NetBuilder::Reverse(const Variable& x, const Axes& axis) {
  return Record("reverse", {x}, {{"axis", axis}});
}

Variable NetBuilder::Flip(const Variable& x, const Axes& axis) {
  return Record("flip", {x}, {{"axis", axis}});
}

// Joining and splitting.

Variable NetBuilder::Concat(const std::vector<Variable>& xs, int64_t axis) {
  return Record("concat", xs, {{"axis", axis}});
}

std::vector<Variable> NetBuilder::Split(const Variable& x,
                                        const std::vector<int64_t>& num_or_sections, int64_t axis) {
  return RecordSeveral("split", {x}, {{"num_or_sections", num_or_sections}, {"axis", axis}});
}

Variable NetBuilder::SliceAssign(const Variable& x, const Variable& assign, const Axes& axes,
                                 const std::vector<int64_t>& starts,
                                 const std::vector<int64_t>& ends,
                                 const std::vector<int64_t>& strides) {
  return Record("slice_assign", {x, assign},
                {{"axes", axes}, {"starts", starts}, {"ends", ends}, {"strides", strides}});
}

Variable NetBuilder::Repeat(const Variable& x, int64_t repeats, int64_t axis) {
  return Record("repeat", {x}, {{"repeats", repeats}, {"axis", axis}});
}

Variable NetBuilder::Pad(const Variable& x, const std::vector<int64_t>& paddings, Scalar value) {
  return Record("pad", {x}, {{"paddings", paddings}, {"value", value}});
}

// Indexing.

Variable NetBuilder::Gather(const Variable& x, const Variable& index, int64_t axis) {
  return Record("gather", {x, index}, {{"axis", axis}});
}

Variable NetBuilder::GatherNd(const Variable& x, const Variable& index) {
  return Record("gather_nd", {x, index});
}

Variable NetBuilder::ScatterAssign(const Variable& x, const Variable& updates,
                                   const Variable& index, int64_t axis) {
  return Record("scatter_assign", {x, updates, index}, {{"axis", axis}});
}

Variable NetBuilder::ScatterAdd(const Variable& x, const Variable& updates, const Variable& index,
                                int64_t axis) {
  return Record("scatter_add", {x, updates, index}, {{"axis", axis}});
}

Variable NetBuilder::LookupTable(const Variable& table, const Variable& ids, int64_t padding_idx) {
  return Record("lookup_table", {table, ids}, {{"padding_idx", padding_idx}});
}

Variable NetBuilder::OneHot(const Variable& indices, const Variable& on_value,
                            const Variable& off_value, int64_t depth, int64_t axis, DType dtype) {
  return Record("one_hot", {indices, on_value, off_value},
                {{"depth", depth}, {"axis", axis}, {"dtype", dtype}});
}

}  // namespace cinn
