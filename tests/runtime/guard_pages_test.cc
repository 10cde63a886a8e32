#include "cinn/runtime/guard_pages.h"

#include <functional>

#include "backends/llvm/host_launcher.h"
#include "cinn/runtime/make_launcher.h"
#include "cinn/runtime/memory_pool.h"
#include "tests/support/evaluation.h"
#include "tests/support/matchers.h"
#include "tests/support/tensors.h"

namespace cinn::test {
namespace {

using Space = Location::Space;
using testing::HasSubstr;
using testing::ThrowsMessage;

class GuardPagesTest : public testing::Test {
 protected:
  void SetUp() override {
    GTEST_FLAG_SET(death_test_style, "threadsafe");
    SetGuardPages(true);
  }

  void TearDown() override { SetGuardPages(had_guards_); }

 private:
  bool had_guards_ = HasGuardPages();
};

// Runs `body` as the kernel of a step with one argument.
void LaunchOn(Space space, int64_t bytes, const std::function<void(volatile char*)>& body) {
  const auto kernel = [&](void* const* data, Stream) { body(static_cast<char*>(data[0])); };
  std::vector<char> memory(bytes);
  void* address = memory.data();
  LaunchGuarded({MakeLauncher(kernel), {{.space = space, .bytes = bytes}}}, &address);
}

void Read(const volatile char* address) { [[maybe_unused]] const char byte = *address; }

TEST_F(GuardPagesTest, OneByteOutsideAnArgumentIsFatal) {
  for (const Space space : {Space::kInput, Space::kWorkspace}) {
    LaunchOn(space, 13, [](volatile char* data) { Read(data), Read(data + 12); });
    EXPECT_DEATH(LaunchOn(space, 13, [](volatile char* data) { Read(data - 1); }), "");
    EXPECT_DEATH(LaunchOn(space, 13, [](volatile char* data) { Read(data + 13); }), "");
  }
}

TEST_F(GuardPagesTest, WritesThatNoGuardStopsAreReported) {
  EXPECT_THAT([] { LaunchOn(Space::kConstant, 13, [](volatile char* data) { data[5] = 1; }); },
              ThrowsMessage<InternalError>(HasSubstr("read-only argument 0")));
  constexpr int64_t kBytes = kMinPooledBytes + 4;
  EXPECT_THAT(
      [] { LaunchOn(Space::kOutput, kBytes, [](volatile char* data) { data[kBytes] = 1; }); },
      ThrowsMessage<InternalError>(HasSubstr("past the end")));
}

TEST_F(GuardPagesTest, OverlappingResultsAreReported) {
  const Location value{.space = Space::kWorkspace, .bytes = 8};
  const Step step{MakeLauncher([](void* const*, Stream) {}), {value, value}};
  char memory[16] = {};
  void* const apart[] = {memory + 8, memory};
  void* const overlapping[] = {memory + 7, memory};
  LaunchGuarded(step, apart);
  EXPECT_THAT([&] { LaunchGuarded(step, overlapping); },
              ThrowsMessage<InternalError>(HasSubstr("overlap")));
}

TEST_F(GuardPagesTest, OneByteOutsideScratchIsFatal) {
  const auto read_scratch = [](int64_t offset) {
    const auto entry = [](void* const* arguments, int64_t, int64_t, void* scratch) {
      Read(static_cast<char*>(scratch) + *static_cast<int64_t*>(arguments[0]));
    };
    const std::shared_ptr<void> code(reinterpret_cast<void*>(+entry), [](void*) {});
    void* address = &offset;
    LaunchGuarded({llvm_backend::MakeHostLauncher({.tasks = 1, .scratch_bytes = 128}, code),
                   {{.space = Space::kInput, .bytes = sizeof(offset)}}},
                  &address);
  };
  read_scratch(0);
  read_scratch(127);
  EXPECT_DEATH(read_scratch(-1), "");
  EXPECT_DEATH(read_scratch(128), "");
}

TEST_F(GuardPagesTest, OneByteOutsideARoutinesAllocationIsFatal) {
  const auto read_block = [](int64_t offset) {
    LaunchOn(Space::kInput, 0,
             [&](volatile char*) { Read(static_cast<char*>(Allocate(128).get()) + offset); });
  };
  read_block(0);
  read_block(127);
  EXPECT_DEATH(read_block(-1), "");
  EXPECT_DEATH(read_block(128), "");
}

// To a guard, a buffer that is one element short looks like a kernel that goes one too far.
TEST_F(GuardPagesTest, GeneratedCodeCannotOverrunAnyKindOfBuffer) {
  NetBuilder net("overrun");
  const Variable x = net.CreateInput(kFloat32, {19}, "x");
  const Variable y = net.Negative(net.Sort(net.Subtract(net.Constant(Iota({19})), x), 0, true));
  const ExecutionPlan plan = ExecutableInternals::Plan(Compile(net.Build(), {y}));
  const auto run = [](const ExecutionPlan& variant) {
    const Tensor zeros = Generate({kFloat32, {19}}, [](int64_t) { return 0; });
    return Executable(std::make_shared<ExecutionPlan>(variant), {"x"}).Run({zeros})[0];
  };
  EXPECT_THAT(run(plan), IsClose(Generate({kFloat32, {19}}, [](int64_t i) { return -i; }), {}));

  for (const Space space : {Space::kInput, Space::kOutput, Space::kConstant, Space::kWorkspace}) {
    ExecutionPlan shortened = plan;
    for (Step& step : shortened.steps) {
      for (Location& argument : step.arguments) argument.bytes -= argument.space == space ? 4 : 0;
    }
    EXPECT_DEATH(run(shortened), "") << "space " << static_cast<int>(space);
  }
}

}  // namespace
}  // namespace cinn::test
