#include <gmock/gmock.h>

#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/ir/builder.h"
#include "tests/support/cases.h"

namespace cinn::ir {
namespace {

using testing::HasSubstr;

constexpr int kIn = 0;
constexpr int kOut = 1;

Address Row(int buffer, const Index& start) {
  return {buffer, start + Index::Variable(kLane, 4), FirstLanes(4)};
}

Function Build(const std::function<void(Builder&, const Index& task)>& body) {
  Builder b;
  b.AddBuffer({Buffer::Role::kInput, kFloat32, 64});
  b.AddBuffer({Buffer::Role::kOutput, kFloat32, 64});
  Function function = b.Finish(8, [&](const Index& task) { body(b, task); });
  function.threads = 64;
  return function;
}

TEST(IrTest, ValidFunctionVerifiesAndPrints) {
  const Function function = Build([](Builder& b, const Index& task) {
    b.Store(Row(kOut, task * 4), b.Load(Row(kIn, task * 4), 4) * 2, /*is_streaming=*/true);
  });

  EXPECT_NO_THROW(Verify(function));
  EXPECT_THAT(Cat(function), testing::AllOf(HasSubstr("mul("), HasSubstr("4*i2")));
}

TEST(IrTest, BuilderLeavesOutLoopsAndBranchesWithNoChoice) {
  int bodies = 0;
  const Function function = Build([&](Builder& b, const Index& /*task*/) {
    b.For(0, [&](const Index& /*iteration*/) { bodies += 1; });
    b.For(1, [&](const Index& /*iteration*/) { bodies += 10; });
    b.If(3, 3, [&] { bodies += 100; });
    b.If(3, 4, [&] { bodies += 1000; });
  });

  EXPECT_EQ(bodies, 110);
  EXPECT_THAT(function.tasks.body, testing::IsEmpty());
}

struct Fault {
  const char* name;
  void (*emit)(Builder&, const Index& task);
  const char* message;
};
using VerifierTest = testing::TestWithParam<Fault>;

TEST_P(VerifierTest, NamesTheBrokenRule) {
  const Function function = Build(GetParam().emit);

  EXPECT_THAT([&] { Verify(function); },
              testing::ThrowsMessage<InternalError>(HasSubstr(GetParam().message)));
}

const Fault kFaults[] = {
    {"StoreToInput",
     [](Builder& b, const Index& task) { b.Store(Row(kIn, task), b.Constant({kFloat32, 4}, 0)); },
     "input is written"},
    {"WrongDType",
     [](Builder& b, const Index& task) { b.Store(Row(kOut, task), b.Constant({kInt32, 4}, 0)); },
     "wrong dtype"},
    {"UnalignedStreamingStore",
     [](Builder& b, const Index& task) {
       b.Store(Row(kOut, task), b.Constant({kFloat32, 4}, 0), /*is_streaming=*/true);
     },
     "aligned"},
    {"ValueLeavesItsLoop",
     [](Builder& b, const Index& task) {
       std::vector<Value> loaded;
       b.For(2, [&](const Index& row) { loaded.push_back(b.Load(Row(kIn, row), 4)); });
       b.Store(Row(kOut, task), loaded.front());
     },
     "not defined"},
    {"DivergentBarrier",
     [](Builder& b, const Index& task) {
       const Index row = b.Bind(task + Index::Variable(kThread, 64) / 32, 9);
       b.IfNegative(row - 8, [&] { b.Barrier(); });
     },
     "miss a barrier"},
    {"UnboundVariable",
     [](Builder& b, const Index& /*task*/) { b.Load(Row(kIn, Index::Variable(9, 2)), 4); },
     "outside its loop"},
};
INSTANTIATE_TEST_SUITE_P(Faults, VerifierTest, testing::ValuesIn(kFaults), test::CaseName());

}  // namespace
}  // namespace cinn::ir
