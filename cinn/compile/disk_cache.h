// Keeps compiled code in files, for later processes.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace cinn {

// A bounded map in one folder, which any number of threads and processes may share. Whatever goes
// wrong with the disk, Find misses and Add does nothing. Values are code that will run, so a folder
// or a file counts only if it is this user's and nobody else can write to it.
class DiskCache {
 public:
  // Holds nothing.
  DiskCache() = default;

  // Finds only what was added with the same `version`. The first Add creates the folder. Files in
  // it that no cache wrote are left alone.
  DiskCache(std::string folder, int64_t max_bytes, std::string version)
      : folder_(std::move(folder)), max_bytes_(max_bytes), version_(std::move(version)) {}

  std::optional<std::string> Find(std::string_view key) const;

  // May evict the least recently used entries. One that would take over a quarter of the room is
  // not kept.
  void Add(std::string_view key, std::string_view value) const;

 private:
  std::string Label(std::string_view key) const;

  std::string folder_;
  int64_t max_bytes_ = 0;
  std::string version_;
};

// The cache for this build of cinn, as CINN_CACHE_DIR and CINN_CACHE_MB describe it at the first
// call. Throws InvalidArgument if CINN_CACHE_MB is not a size.
const DiskCache& UserDiskCache();

}  // namespace cinn
