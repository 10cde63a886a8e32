#include "backends/llvm/host_cpu.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>

#include "cinn/common/text.h"

namespace cinn::llvm_backend {
namespace {

namespace fs = std::filesystem;

class CacheSizesTest : public testing::Test {
 protected:
  static fs::path NewFolder() {
    std::string pattern = fs::temp_directory_path() / "cinn-test-XXXXXX";
    return mkdtemp(pattern.data());
  }

  void TearDown() override { fs::remove_all(folder_); }

  void Describe(int level, std::string_view type, std::string_view size) {
    const fs::path cache = folder_ / Cat("index", caches_++);
    fs::create_directory(cache);
    std::ofstream(cache / "level") << level << "\n";
    std::ofstream(cache / "type") << type << "\n";
    if (!size.empty()) std::ofstream(cache / "size") << size << "\n";
  }

  schedule::CpuInfo Read() const {
    schedule::CpuInfo info{.l1_bytes = 1, .l2_bytes = 2, .last_level_bytes = 3};
    ReadCacheSizes(folder_, info);
    return info;
  }

 private:
  fs::path folder_ = NewFolder();
  int caches_ = 0;
};

TEST_F(CacheSizesTest, AreThoseOfTheDataThatOneCoreCanUse) {
  Describe(1, "Data", "48K");
  Describe(1, "Instruction", "32K");
  Describe(2, "Unified", "2048K");
  Describe(3, "Unified", "32768K");
  EXPECT_EQ(Read().l1_bytes, 48 * 1024);
  EXPECT_EQ(Read().l2_bytes, 2 * 1024 * 1024);
  EXPECT_EQ(Read().last_level_bytes, 32 * 1024 * 1024);
}

TEST_F(CacheSizesTest, StayAsTheyAreIfUnknown) {
  Describe(1, "Data", "");
  Describe(2, "Unified", "512K");
  EXPECT_EQ(Read().l1_bytes, 1);
  EXPECT_EQ(Read().l2_bytes, 512 * 1024);
  EXPECT_EQ(Read().last_level_bytes, 3);
}

}  // namespace
}  // namespace cinn::llvm_backend
