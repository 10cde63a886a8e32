// What NetBuilder infers and refuses while it records. Values are tested in tests/ops.
#include "cinn/frontend/net_builder.h"

#include <cmath>

#include "cinn/frontend/operators.h"
#include "tests/support/cases.h"
#include "tests/support/matchers.h"

namespace cinn::test {
namespace {

struct Net : NetBuilder {
  Variable In(const Shape& shape, DType dtype = kFloat32) { return CreateInput(dtype, shape); }

  Variable x = CreateInput(kFloat32, {2, 3}, "x");
  Variable ints = CreateInput(kInt32, {2, 3}, "ints");
};

struct RefusalCase {
  const char* name;
  void (*record)(Net&);
  const char* message;
};
using RefusalTest = testing::TestWithParam<RefusalCase>;

TEST_P(RefusalTest, NamesTheCauseAndRecordsNothing) {
  Net net;
  EXPECT_THAT([&] { GetParam().record(net); }, Refuses(GetParam().message));
  EXPECT_THAT([&] { net.Build(); }, Refuses("no instruction"));
}

const RefusalCase kRefusals[] = {
    {"NegativeInput", [](Net& n) { n.In({2, -1}); },
     "create_input: argument 'shape' has a negative dimension: [2, -1]"},
    {"RepeatedInputName", [](Net& n) { n.CreateInput(kInt8, {}, "x"); },
     "already has an input named 'x'"},
    {"OtherBuilder", [](Net& n) { n.Add(n.x, Net().x); },
     "argument 'y' is variable 'x', which does not belong"},
    {"BuilderGone",
     [](Net&) {
       const Variable x = Net().x;
       -x;
     },
     "NetBuilder that still exists"},
    {"HugeFill", [](Net& n) { n.FillConstant({INT64_MAX, 2}, 1); },
     "'shape' has more than 2^48 elements"},
    {"ZeroStep", [](Net& n) { n.Arange(0, 5, 0, kInt32); },
     "arange: argument 'step' must not be 0"},
    {"NanStop", [](Net& n) { n.Arange(0, NAN, 1, kInt32); }, "'stop' must be finite"},
    {"TinyStep", [](Net& n) { n.Arange(0, 1, 1e-300, kFloat32); }, "more than 2^48"},
    {"IntegerSoftmax", [](Net& n) { n.Softmax(n.ints); },
     "softmax: argument 'x' must be floating point, got int32[2, 3]"},
    {"FloatShift", [](Net& n) { n.LeftShift(n.x, n.x); }, "must be integer, got float32[2, 3]"},
    {"BoolAdd", [](Net& n) { n.Add(n.In({}, kBool), n.In({}, kBool)); }, "got bool[]"},
    {"NumericAll", [](Net& n) { n.ReduceAll(n.ints); }, "reduce_all: argument 'x' must be bool"},
    {"NoPromotion", [](Net& n) { n.Add(n.x, n.ints); },
     "'y' must have the dtype of 'x', which is float32[2, 3], got int32[2, 3]"},
    {"NoBroadcast", [](Net& n) { n.Max(n.x, n.In({2})); },
     "'y' is float32[2], which does not broadcast with 'x', float32[2, 3]"},
    {"AxisPastRanks", [](Net& n) { n.Add(n.x, n.In({3}), 2); }, "'axis' must be from -1 to 1"},
    {"HugeBroadcast", [](Net& n) { n.Add(n.In({1 << 30, 1}), n.In({1 << 30})); },
     "has more than 2^48"},
    {"FractionWithIntegers", [](Net& n) { n.ints * 0.5; }, "int32 cannot hold"},
    {"NegativeWithUnsigned", [](Net& n) { n.In({}, kUInt64) + -1; }, "uint64 cannot hold"},
    {"OverflowWithBytes", [](Net& n) { 256 - n.In({}, kUInt8); }, "uint8 cannot hold"},
    {"EmptySum", [](Net& n) { n.Sum({}); }, "'inputs' must hold at least one"},
    {"RaggedSum", [](Net& n) { n.Sum({n.x, n.x, n.In({3})}); },
     "'inputs[2]' must have the shape of 'inputs[0]'"},
    {"NumericCondition", [](Net& n) { n.Select(n.x, n.x, n.x); }, "'condition' must be bool"},
    {"SelectBroadcast", [](Net& n) { n.Select(n.In({3}, kBool), n.x, n.x); },
     "'true_value' must have the shape"},
    {"DropoutProbability", [](Net& n) { n.DropoutInfer(n.x, NAN); },
     "'dropout_prob' must be from 0 to 1"},
    {"DropoutMode", [](Net& n) { n.DropoutInfer(n.x, 0.5, "down"); }, "got 'down'"},
    {"BitcastWidth", [](Net& n) { n.BitcastConvert(n.x, kInt64); }, "last dimension of 2"},
    {"GradShape", [](Net& n) { n.ElementwiseAddGrad(n.In({3}), n.x, n.x); },
     "'dout' must have the shape of x + y"},
    {"AxisOutOfRange", [](Net& n) { n.ReduceSum(n.x, {-3}); },
     "axis -3, which is out of range for shape [2, 3]"},
    {"AxisTwice", [](Net& n) { n.ReduceSum(n.x, {1, -1}); }, "twice"},
    {"MaxOfNothing", [](Net& n) { n.ReduceMax(n.In({2, 0}), {1}); },
     "no element to choose along axis 1"},
    {"ReshapeCount", [](Net& n) { n.Reshape(n.x, {4, -1}); }, "changes the number of elements"},
    {"ReshapeOverflow", [](Net& n) { n.Reshape(n.x, {INT64_MAX, INT64_MAX, 6}); },
     "more than 2^48"},
    {"ReshapeTwoUnknowns", [](Net& n) { n.Reshape(n.x, {-1, -1}); }, "more than one -1"},
    {"ReshapeAmbiguous", [](Net& n) { n.Reshape(n.In({0, 3}), {0, -1}); }, "could be any size"},
    {"ReshapeCopiesNothing", [](Net& n) { n.Reshape(n.x, {2, 3, 0}); }, "no dimension to copy"},
    {"PartialTranspose", [](Net& n) { n.Transpose(n.x, {1}); }, "must list every axis"},
    {"SqueezeWideAxis", [](Net& n) { n.Squeeze(n.x, {0}); }, "which is not 1"},
    {"ExpandPastTheEnd", [](Net& n) { n.ExpandDims(n.x, {3}); }, "has rank 3"},
    {"ExpandTwice", [](Net& n) { n.ExpandDims(n.x, {0, -4}); }, "twice"},
    {"BroadcastShrinks", [](Net& n) { n.BroadcastTo(n.x, {2, 1}); }, "cannot stretch"},
    {"BroadcastDropsAxis", [](Net& n) { n.BroadcastTo(n.x, {3}); }, "fewer dimensions"},
    {"BroadcastAxesCount", [](Net& n) { n.BroadcastTo(n.x, {2, 3}, {0}); },
     "one entry for each axis"},
    {"SliceZeroStride", [](Net& n) { n.Slice(n.x, {0}, {0}, {1}, {}, {0}); },
     "'strides' holds a 0"},
    {"SliceMissingEnd", [](Net& n) { n.Slice(n.x, {0, 1}, {0, 0}, {1}); },
     "'ends' needs one entry"},
    {"SliceTooManyStarts", [](Net& n) { n.Slice(n.x, {}, {0, 0, 0}, {1, 1, 1}); }, "'starts'"},
    {"SliceDropsWideAxis", [](Net& n) { n.Slice(n.x, {0}, {0}, {1}, {}, {}, {1}); },
     "'decrease_axis'"},
};
INSTANTIATE_TEST_SUITE_P(Arguments, RefusalTest, testing::ValuesIn(kRefusals), CaseName());

TEST(NetBuilderTest, RemovingEveryDimensionLeavesOne) {
  Net net;
  EXPECT_EQ(net.ReduceSum(net.x).shape(), Shape{1});
  EXPECT_EQ(net.Squeeze(net.In({1, 1})).shape(), Shape{1});
  EXPECT_EQ(net.Slice(net.In({5}), {0}, {2}, {3}, {}, {}, {0}).shape(), Shape{1});
  EXPECT_EQ(net.Constant(2.5).type(), (TensorType{kFloat64, {1}}));
}

TEST(NetBuilderTest, OperatorsKeepDTypeAndRank) {
  Net net;
  EXPECT_EQ((2.0 * net.In({}, kInt8) - 1).type(), (TensorType{kInt8, {}}));
  EXPECT_EQ((net.In({3}, kFloat16) / 0.1).type(), (TensorType{kFloat16, {3}}));
}

TEST(NetBuilderTest, CopiesRecordIntoOneProgram) {
  Net net;
  NetBuilder::Of(net.x).Relu(net.x);
  EXPECT_EQ(net.Build().size(), 1);
}

}  // namespace
}  // namespace cinn::test
