#include "cinn/compile/disk_cache.h"

#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <functional>

#include "cinn/common/text.h"
#include "cinn/compile/build_id.h"

namespace cinn {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kRoom = 256 << 10;
constexpr uid_t kNobody = 65534;

std::string Read(const fs::path& path) { return Cat(std::ifstream(path).rdbuf()); }

// Takes about a sixteenth of the room.
std::string ValueOf(int key) { return std::string(15000, static_cast<char>(key)) + Cat(key); }

pid_t Start(const std::function<bool()>& body) {
  // TSan flushes at _exit, and a child may have limited the size of the files that it writes.
  EXPECT_EQ(std::fflush(nullptr), 0);
  const pid_t child = fork();
  if (child == 0) _exit(body() ? 0 : 1);
  return child;
}

bool Succeeds(pid_t child) {
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

class DiskCacheTest : public testing::Test {
 protected:
  static fs::path NewFolder() {
    std::string pattern = fs::temp_directory_path() / "cinn-test-XXXXXX";
    return mkdtemp(pattern.data());
  }

  ~DiskCacheTest() override { fs::remove_all(root_); }

  std::vector<fs::path> Entries() const {
    std::vector<fs::path> entries;
    for (const fs::path& path : fs::directory_iterator(folder_)) {
      if (path.filename().string().starts_with("cinn-code-")) entries.push_back(path);
    }
    return entries;
  }

  int64_t StoredBytes() const {
    int64_t bytes = 0;
    for (const fs::path& path : Entries()) bytes += fs::file_size(path);
    return bytes;
  }

  // The file of the only entry.
  fs::path AddOne() const {
    cache_.Add("key", "value");
    EXPECT_EQ(cache_.Find("key"), "value");
    return Entries().at(0);
  }

  fs::path root_ = NewFolder();
  fs::path folder_ = root_ / "not" / "there";
  DiskCache cache_{folder_, kRoom, "1"};
};

TEST_F(DiskCacheTest, FindsOnlyTheSameKeyAndVersion) {
  const std::string value("a\0b", 3);
  cache_.Add("key", value);

  EXPECT_EQ(DiskCache(folder_, kRoom, "1").Find("key"), value);
  EXPECT_EQ(cache_.Find("ke"), std::nullopt);
  EXPECT_EQ(DiskCache(folder_, kRoom, "2").Find("key"), std::nullopt);
  EXPECT_EQ(DiskCache(folder_, kRoom, "1k").Find("ey"), std::nullopt);
}

TEST_F(DiskCacheTest, WhatItMakesIsPrivateWhateverTheUmask) {
  const mode_t before = umask(0);
  const fs::path entry = AddOne();
  umask(before);

  EXPECT_EQ(fs::status(folder_).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(folder_.parent_path()).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(entry).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(DiskCacheTest, EveryDamageIsAMissThatTheNextAddRepairs) {
  const fs::path entry = AddOne();
  const std::string intact = Read(entry);
  for (size_t position = 0; position < intact.size(); ++position) {
    std::string flipped = intact;
    flipped[position] ^= 1;
    for (const std::string& damaged : {flipped, intact.substr(0, position), intact + '\0'}) {
      std::ofstream(entry) << damaged;
      EXPECT_EQ(cache_.Find("key"), std::nullopt) << position;
    }
  }
  AddOne();
}

TEST_F(DiskCacheTest, AnotherKeyUnderTheSameNameIsAMiss) {
  const fs::path entry = AddOne();
  fs::remove(entry);
  cache_.Add("kez", "other");
  fs::rename(Entries().at(0), entry);

  EXPECT_EQ(cache_.Find("key"), std::nullopt);
}

TEST_F(DiskCacheTest, ALinkAPipeOrAFolderIsNoEntry) {
  const fs::path entry = AddOne();
  fs::rename(entry, root_ / "moved");
  fs::create_symlink(root_ / "moved", entry);
  EXPECT_EQ(cache_.Find("key"), std::nullopt);

  fs::remove(entry);
  ASSERT_EQ(mkfifo(entry.c_str(), S_IRWXU), 0);
  EXPECT_EQ(cache_.Find("key"), std::nullopt);

  fs::remove(entry);
  fs::create_directory(entry);
  cache_.Add("key", "value");
  EXPECT_EQ(cache_.Find("key"), std::nullopt);
  EXPECT_EQ(Entries().size(), 1);
}

TEST_F(DiskCacheTest, TrustsNothingThatOthersCanWrite) {
  for (const fs::path& path : {AddOne(), folder_}) {
    for (const fs::perms right : {fs::perms::group_write, fs::perms::others_write}) {
      fs::permissions(path, right, fs::perm_options::add);
      EXPECT_EQ(cache_.Find("key"), std::nullopt) << path;
      fs::permissions(path, right, fs::perm_options::remove);
      EXPECT_EQ(cache_.Find("key"), "value");
    }
  }
  fs::permissions(folder_, fs::perms::all);
  cache_.Add("second", "value");
  EXPECT_EQ(Entries().size(), 1);
}

TEST_F(DiskCacheTest, TrustsNothingThatAnotherUserOwns) {
  for (const fs::path& path : {AddOne(), folder_}) {
    if (chown(path.c_str(), kNobody, -1) != 0) GTEST_SKIP() << "only root can give files away";
    EXPECT_EQ(cache_.Find("key"), std::nullopt) << path;
    ASSERT_EQ(chown(path.c_str(), geteuid(), -1), 0);
    EXPECT_EQ(cache_.Find("key"), "value");
  }
}

TEST_F(DiskCacheTest, AReadOnlyFolderStillHits) {
  // Permissions do not bind root.
  const bool is_root = geteuid() == 0 && chown(root_.c_str(), kNobody, -1) == 0;
  EXPECT_TRUE(Succeeds(Start([&] {
    if (is_root && setuid(kNobody) != 0) return false;
    cache_.Add("key", "value");
    fs::permissions(folder_, fs::perms::owner_read | fs::perms::owner_exec);
    cache_.Add("second", "value");
    fs::permissions(folder_, fs::perms::owner_all);
    return cache_.Find("key") == "value" && !cache_.Find("second");
  })));
}

TEST_F(DiskCacheTest, AFileThatCannotGrowLeavesNothingBehind) {
  EXPECT_TRUE(Succeeds(Start([&] {
    const rlimit limit{1000, 1000};
    setrlimit(RLIMIT_FSIZE, &limit);
    cache_.Add("key", ValueOf(1));
    return !cache_.Find("key");
  })));
  EXPECT_THAT(Entries(), testing::IsEmpty());
}

TEST_F(DiskCacheTest, AFolderThatCannotBeMadeIsAMiss) {
  std::ofstream(root_ / "not") << "a file";
  cache_.Add("key", "value");

  EXPECT_EQ(cache_.Find("key"), std::nullopt);
}

TEST_F(DiskCacheTest, StaysWithinItsRoomAndLeavesOtherFiles) {
  AddOne();
  std::ofstream(folder_ / "notes") << "mine";
  for (int key = 0; key < 100; ++key) {
    if (key % 40 == 10) fs::remove(folder_ / "cinn-ledger");
    cache_.Add(Cat(key), ValueOf(key));
    EXPECT_EQ(cache_.Find(Cat(key)), ValueOf(key));
    EXPECT_LE(StoredBytes(), kRoom);
  }
  cache_.Add("huge", std::string(kRoom / 2, 'x'));

  EXPECT_EQ(cache_.Find("huge"), std::nullopt);
  EXPECT_GT(StoredBytes(), kRoom / 2);
  EXPECT_EQ(Read(folder_ / "notes"), "mine");
}

TEST_F(DiskCacheTest, EvictsWhatWasUsedLongestAgo) {
  for (int key = 0; key < 8; ++key) cache_.Add(Cat(key), ValueOf(key));
  for (const fs::path& entry : Entries()) {
    fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(1));
  }
  cache_.Find("0");
  for (int key = 8; key < 17; ++key) cache_.Add(Cat(key), ValueOf(key));

  EXPECT_LT(Entries().size(), 17);
  for (const int key : {0, 8, 16}) EXPECT_EQ(cache_.Find(Cat(key)), ValueOf(key));
}

TEST_F(DiskCacheTest, ProcessesThatRaceOrAreKilledLeaveOnlyRightValues) {
  const auto churn = [&](int64_t rounds) {
    for (int64_t round = 0; round < rounds; ++round) {
      const int key = round % 40;
      cache_.Add(Cat(key), ValueOf(key));
      if (cache_.Find(Cat(key / 2)).value_or(ValueOf(key / 2)) != ValueOf(key / 2)) return false;
    }
    return true;
  };
  for (int round = 0; round < 8; ++round) {
    const pid_t victim = Start([&] { return churn(100000); });
    const pid_t first = Start([&] { return churn(50); });
    const pid_t second = Start([&] { return churn(50); });
    EXPECT_TRUE(Succeeds(first));
    kill(victim, SIGKILL);
    EXPECT_TRUE(Succeeds(second));
    waitpid(victim, nullptr, 0);
  }

  EXPECT_TRUE(churn(40));
  EXPECT_LE(StoredBytes(), kRoom);
  AddOne();
}

TEST(BuildIdTest, DiffersFromLibraryToLibrary) {
  const std::string ours = BuildIdAt(reinterpret_cast<const void*>(&UserDiskCache));

  EXPECT_EQ(ours.size(), 20);  // SHA-1.
  EXPECT_EQ(ours, BuildIdAt(reinterpret_cast<const void*>(&BuildIdAt)));
  EXPECT_NE(ours, BuildIdAt(reinterpret_cast<const void*>(&getpid)));
  EXPECT_EQ(BuildIdAt(&ours), "");
}

}  // namespace
}  // namespace cinn
