#include "cinn/frontend/saving.h"

#include <unistd.h>

#include "cinn/frontend/compile.h"
#include "cinn/frontend/net_builder.h"
#include "cinn/frontend/operators.h"
#include "tests/support/matchers.h"

namespace cinn::test {
namespace {

using testing::ElementsAre;

class SavingTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path_); }

  static Tensor Ints(int64_t first, int64_t second) {
    return Tensor::FromScalars({kInt64, {2}}, {first, second});
  }

  std::filesystem::path path_ = testing::TempDir() + "saving_test_" + std::to_string(getpid());
  NetBuilder net_;
  Variable x_ = net_.CreateInput(kInt64, {2}, "x");
  Variable sum_ = x_ + net_.Constant(Ints(INT64_MAX - 1, -7));
  Program program_ = net_.Build();
};

TEST_F(SavingTest, LoadedProgramHasItsOutputsAndRuns) {
  program_.SetOutputs({sum_, x_}, {"sum", "echo"});
  SaveProgram(program_, path_);
  const Program loaded = LoadProgram(path_);
  EXPECT_THAT(loaded.output_names(), ElementsAre("sum", "echo"));
  EXPECT_THAT(Compile(loaded, loaded.outputs()).Run({Ints(1, 2)}),
              ElementsAre(IsIdentical(Ints(INT64_MAX, -5)), IsIdentical(Ints(1, 2))));
}

TEST_F(SavingTest, OutputsNeedOneNameEach) {
  EXPECT_THAT([&] { program_.SetOutputs({sum_, x_}, {"sum"}); }, Refuses("1 items for 2 outputs"));
  EXPECT_THAT(program_.outputs(), ElementsAre(sum_));
}

TEST_F(SavingTest, WritesNothingThatCouldNotBeLoaded) {
  const Program twins({x_, Variable("x")}, program_.instructions());
  EXPECT_THAT([&] { SaveProgram(twins, path_); }, Refuses("two inputs named 'x'"));
  program_.SetOutputs({sum_}, {"\xff"});
  EXPECT_THAT([&] { SaveProgram(program_, path_); }, Refuses("is not UTF-8"));
  EXPECT_FALSE(std::filesystem::exists(path_));
}

TEST_F(SavingTest, MissingFileIsAFileError) {
  const auto says_so = [&](const FileError& error) {
    return error.code() == std::errc::no_such_file_or_directory && error.path() == path_;
  };
  EXPECT_THAT([&] { LoadProgram(path_); }, testing::Throws<FileError>(testing::Truly(says_so)));
}

}  // namespace
}  // namespace cinn::test
