// Convolutions in two dimensions, and their gradients.
#include <algorithm>

#include "cinn/ops/convolution_sums.h"
#include "cinn/ops/families.h"

namespace cinn::ops {
namespace {

// A shape, and the argument that gave it.
struct Given {
  std::string_view argument;
  Shape shape;
};

Given Operand(const OpCall& op, int operand) {
  CheckIsImage(op, operand);
  return {op.def().operands[operand], op.Type(operand).shape};
}

Given OutputShape(const OpCall& op) {
  const Shape& shape = op.ShapeAttr("output_shape");
  if (shape.size() != 4) {
    throw op.Error("output_shape", "must have 4 entries for conv_type \"", op.Text("conv_type"),
                   "\", got ", ToString(shape));
  }
  return {"output_shape", shape};
}

// The products and the padded input are never stored whole, but their positions must be countable.
void CheckSize(const OpCall& op, const Convolution& conv, const Given& x, const Given& w) {
  Shape products = conv.y_shape();
  Shape padded = x.shape;
  products.push_back(conv.in_channels);
  for (const int i : {0, 1}) {
    products.push_back(conv.windows[i].size);
    padded[conv.layout.spatial[i]] += conv.windows[i].before + conv.windows[i].after;
  }
  if (const std::string problem = ShapeProblem(padded); !problem.empty()) {
    throw op.Error(x.argument, "is padded to ", ToString(padded), ", which ", problem);
  }
  if (!ShapeProblem(products).empty()) {
    throw op.Error(w.argument, "gives filters ", ToString(w.shape), ", whose convolution with ",
                   ToString(x.shape), " takes more than 2^48 multiplications");
  }
}

Convolution Describe(const OpCall& op, const Given& x, const Given& w, int64_t groups) {
  op.CheckSameDType(1, 0);
  const ImageLayout layout = LayoutOf(op, "data_format");
  const int64_t channels = x.shape[layout.channel];
  if (groups < 1 || channels % groups != 0 || w.shape[0] % groups != 0) {
    throw op.Error("groups", "must be positive and divide both the ", channels,
                   " input channels and the ", w.shape[0], " output channels, got ", groups);
  }
  if (w.shape[layout.channel] != channels / groups) {
    throw op.Error(w.argument, "gives filters ", ToString(w.shape), ", but axis ", layout.channel,
                   " must be ", channels / groups, ": the input ", ToString(x.shape), " has ",
                   channels, " channels in ", op.Text("data_format"), ", and groups is ", groups);
  }
  Convolution conv{.layout = layout,
                   .batch = x.shape[0],
                   .groups = groups,
                   .in_channels = channels / groups,
                   .out_channels = w.shape[0] / groups};
  for (const int i : {0, 1}) {
    const int64_t padding = WindowAttr(op, "paddings", {2}, 0)[i];
    conv.windows[i] = PlaceWindows(op, w.argument,
                                   {.input = x.shape[layout.spatial[i]],
                                    .size = w.shape[layout.spatial[i]],
                                    .stride = WindowAttr(op, "strides", {2}, 1)[i],
                                    .dilation = WindowAttr(op, "dilations", {2}, 1)[i],
                                    .before = padding,
                                    .after = padding});
  }
  CheckSize(op, conv, x, w);
  return conv;
}

// What a call computes from its two operands.
struct Meaning {
  Convolution conv;
  Shape result;
  prim::Value (*compute)(const Convolution&, prim::Value, prim::Value);
};

Meaning Forward(const OpCall& op, int64_t groups) {
  const Given x = Operand(op, 0);
  const Convolution conv = Describe(op, x, Operand(op, 1), groups);
  return {conv, conv.y_shape(), Convolve};
}

Meaning Conv2d(const OpCall& op) { return Forward(op, op.Int("groups")); }

Meaning DepthwiseConv2d(const OpCall& op) {
  const int channel = LayoutOf(op, "data_format").channel;
  const int64_t channels = Operand(op, 0).shape[channel];
  const bool infers_groups = op.Int("groups") == 1 && Operand(op, 1).shape[channel] == 1;
  return Forward(op, infers_groups ? std::max<int64_t>(channels, 1) : op.Int("groups"));
}

Meaning Conv(const OpCall& op) {
  const std::string& type = op.Text("conv_type");
  if (type == "forward") return Conv2d(op);
  const bool is_for_data = type == "backward_data";
  if (!is_for_data && type != "backward_filter") {
    throw op.Error("conv_type", R"(must be "forward", "backward_data" or "backward_filter", got ")",
                   type, '"');
  }
  const Given known = Operand(op, 0);
  const Given wanted = OutputShape(op);
  const Convolution conv =
      Describe(op, is_for_data ? wanted : known, is_for_data ? known : wanted, op.Int("groups"));
  if (op.Type(1).shape != conv.y_shape()) {
    throw op.Error("w", "holds the gradient of the forward result, and must have its shape ",
                   ToString(conv.y_shape()), ", got ", op.Type(1));
  }
  return {conv, wanted.shape, is_for_data ? DataGradient : FilterGradient};
}

template <auto MeaningOf>
constexpr OpDef ConvolutionOp(std::string_view name) {
  const auto infer = [](const OpCall& op) -> Types {
    return {{op.Type(0).dtype, MeaningOf(op).result}};
  };
  const auto decompose = [](prim::Builder&, const OpCall& op, const Values& in) -> Values {
    const Meaning meaning = MeaningOf(op);
    return {meaning.compute(meaning.conv, in[0], in[1])};
  };
  return {.name = name,
          .operands = {"x", "w"},
          .dtypes = kFloats,
          .infer = infer,
          .decompose = decompose};
}

constexpr OpDef kOps[] = {
    ConvolutionOp<Conv2d>("conv2d"),
    ConvolutionOp<DepthwiseConv2d>("depthwise_conv2d"),
    ConvolutionOp<Conv>("conv"),
};

}  // namespace

std::span<const OpDef> ConvolutionOps() { return kOps; }

}  // namespace cinn::ops
