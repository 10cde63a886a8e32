// An entry is one file: a checksum of the rest, the label, and the value. The label holds the whole
// key, and the file's name is its hash. An entry is written under another name and then renamed, so
// readers need no lock. Nothing is synced: the checksum catches what a power cut leaves.
//
// Measuring the folder at every write would be slow, so each writer first appends to a ledger one
// byte for each block that it will use. Whoever finds the ledger too long evicts, and corrects it.
#include "cinn/compile/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <memory>
#include <tuple>
#include <vector>

#include "cinn/common/arithmetic.h"
#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/compile/build_id.h"

namespace cinn {
namespace {

constexpr int64_t kDefaultMegabytes = 256;
constexpr int64_t kMaxMegabytes = 1 << 20;
constexpr int64_t kBlockBytes = 4096;

// A hit renews an entry's time only if that is older than this, so most hits write nothing.
constexpr time_t kRenewalSeconds = 600;

constexpr std::string_view kEntryPrefix = "cinn-code-";
constexpr const char* kLedgerName = "cinn-ledger";

// An open file or folder, which is usable only if it is private.
class PrivateFile {
 public:
  static PrivateFile Folder(const std::string& path) {
    return {open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), S_IFDIR};
  }

  PrivateFile(const PrivateFile&) = delete;
  PrivateFile& operator=(const PrivateFile&) = delete;
  ~PrivateFile() {
    if (descriptor_ >= 0) close(descriptor_);
  }

  // A regular file in this folder. Opening a pipe does not wait.
  PrivateFile Open(const std::string& name, int flags) const {
    return {openat(descriptor_, name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                   S_IRUSR | S_IWUSR),
            S_IFREG};
  }

  bool is_usable() const { return is_usable_; }
  int descriptor() const { return descriptor_; }
  // As it was when it was opened.
  const struct stat& status() const { return status_; }

  int64_t CurrentSize() const { return lseek(descriptor_, 0, SEEK_END); }

  bool Write(std::string_view bytes) const {
    // Beyond its limit on a file's size, the process would get a signal that ends it.
    rlimit limit{};
    return getrlimit(RLIMIT_FSIZE, &limit) == 0 && CurrentSize() + bytes.size() <= limit.rlim_cur &&
           write(descriptor_, bytes.data(), bytes.size()) == std::ssize(bytes);
  }

 private:
  PrivateFile(int descriptor, mode_t type) : descriptor_(descriptor) {
    is_usable_ = descriptor >= 0 && fstat(descriptor, &status_) == 0 &&
                 (status_.st_mode & S_IFMT) == type && status_.st_uid == geteuid() &&
                 (status_.st_mode & (S_IWGRP | S_IWOTH)) == 0;
  }

  int descriptor_;
  struct stat status_{};
  bool is_usable_;
};

size_t HashOf(std::string_view bytes) { return std::hash<std::string_view>()(bytes); }

std::string BytesOf(size_t number) {
  const auto bytes = std::bit_cast<std::array<char, sizeof(number)>>(number);
  return {bytes.begin(), bytes.end()};
}

std::string EntryName(std::string_view label) {
  return std::string(kEntryPrefix) + std::to_string(HashOf(label));
}

// With those above it. They are private whatever the umask is.
void MakeFolder(const std::filesystem::path& path) {
  if (mkdir(path.c_str(), S_IRWXU) == 0 || errno != ENOENT || !path.has_relative_path()) return;
  MakeFolder(path.parent_path());
  mkdir(path.c_str(), S_IRWXU);
}

struct StoredEntry {
  time_t seconds;
  int64_t nanoseconds;
  int64_t blocks;
  std::string name;
};

// With what killed writers left behind.
std::vector<StoredEntry> ListEntries(const PrivateFile& folder) {
  const auto close_listing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(close_listing)> listing(
      fdopendir(fcntl(folder.descriptor(), F_DUPFD_CLOEXEC, 0)));
  std::vector<StoredEntry> entries;
  if (listing == nullptr) return entries;
  while (const dirent* file = readdir(listing.get())) {
    struct stat status{};
    if (std::string_view(file->d_name).starts_with(kEntryPrefix) &&
        fstatat(folder.descriptor(), file->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0) {
      entries.push_back({status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                         CeilDiv(status.st_size, kBlockBytes), file->d_name});
    }
  }
  return entries;
}

// Removes the oldest entries until the rest fit `max_blocks`, and returns the blocks that they use.
int64_t Evict(const PrivateFile& folder, int64_t max_blocks) {
  std::vector<StoredEntry> entries = ListEntries(folder);
  std::ranges::sort(entries, {}, [](const StoredEntry& entry) {
    return std::tie(entry.seconds, entry.nanoseconds);
  });
  int64_t blocks = 0;
  for (const StoredEntry& entry : entries) blocks += entry.blocks;
  for (const StoredEntry& entry : entries) {
    if (blocks <= max_blocks) break;
    unlinkat(folder.descriptor(), entry.name.c_str(), 0);
    blocks -= entry.blocks;
  }
  return blocks;
}

// Makes room for `blocks`, at most a quarter of `max_blocks`, and enters them in the ledger.
bool Reserve(const PrivateFile& folder, int64_t blocks, int64_t max_blocks) {
  const PrivateFile ledger = folder.Open(kLedgerName, O_WRONLY | O_CREAT | O_APPEND);
  if (!ledger.is_usable()) return false;
  const int64_t entered = ledger.status().st_size;
  // An empty ledger may replace one that was deleted.
  if (entered == 0 || entered + blocks > max_blocks) {
    const int64_t kept = Evict(folder, max_blocks - max_blocks / 4);
    const int64_t entered_meanwhile = std::max<int64_t>(0, ledger.CurrentSize() - entered);
    if (ftruncate(ledger.descriptor(), 0) != 0) return false;
    blocks += kept + entered_meanwhile;
  }
  return ledger.Write(std::string(blocks, '.'));
}

// A program that runs with more rights than its caller takes none of these from it.
std::string Setting(const char* name) {
  const char* value = secure_getenv(name);
  return value != nullptr ? value : "";
}

int64_t ChosenMegabytes() {
  const std::string text = Setting("CINN_CACHE_MB");
  if (text.empty()) return kDefaultMegabytes;
  int64_t megabytes = -1;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data(), end, megabytes).ptr != end || megabytes < 0 ||
      megabytes > kMaxMegabytes) {
    throw InvalidArgument(Cat("CINN_CACHE_MB must be a number from 0, for no disk cache, to ",
                              kMaxMegabytes, ", got '", text, "'"));
  }
  return megabytes;
}

// Empty if the user has none. XDG says to ignore relative paths in its variables.
std::string ChosenFolder() {
  if (const std::string chosen = Setting("CINN_CACHE_DIR"); !chosen.empty()) {
    std::error_code ignored;
    return chosen.starts_with('/') ? chosen : std::filesystem::absolute(chosen, ignored).string();
  }
  if (const std::string all = Setting("XDG_CACHE_HOME"); all.starts_with('/')) return all + "/cinn";
  const std::string home = Setting("HOME");
  return home.starts_with('/') ? home + "/.cache/cinn" : "";
}

DiskCache ChosenCache() {
  const int64_t megabytes = ChosenMegabytes();
  std::string folder = ChosenFolder();
  std::string build = BuildIdAt(reinterpret_cast<const void*>(&ChosenCache));
  if (folder.empty() || build.empty()) return {};
  return {std::move(folder), megabytes << 20, std::move(build)};
}

}  // namespace

std::optional<std::string> DiskCache::Find(std::string_view key) const {
  if (max_bytes_ == 0) return std::nullopt;
  const PrivateFile folder = PrivateFile::Folder(folder_);
  if (!folder.is_usable()) return std::nullopt;
  const std::string label = Label(key);
  const PrivateFile file = folder.Open(EntryName(label), O_RDONLY);
  const int64_t size = file.status().st_size;
  const size_t header_size = sizeof(size_t) + label.size();
  if (!file.is_usable() || size < header_size || size > max_bytes_) return std::nullopt;

  std::string bytes(size, '\0');
  if (read(file.descriptor(), bytes.data(), size) != size) return std::nullopt;
  const std::string_view content = std::string_view(bytes).substr(sizeof(size_t));
  if (!bytes.starts_with(BytesOf(HashOf(content))) || !content.starts_with(label)) {
    return std::nullopt;
  }
  if (std::time(nullptr) - file.status().st_mtime > kRenewalSeconds) {
    futimens(file.descriptor(), nullptr);
  }
  return bytes.substr(header_size);
}

void DiskCache::Add(std::string_view key, std::string_view value) const {
  if (max_bytes_ == 0) return;
  const std::string label = Label(key);
  const std::string content = label + std::string(value);
  const std::string bytes = BytesOf(HashOf(content)) + content;
  const int64_t blocks = CeilDiv(std::ssize(bytes), kBlockBytes);
  const int64_t max_blocks = max_bytes_ / kBlockBytes;
  if (blocks > max_blocks / 4) return;

  MakeFolder(folder_);
  const PrivateFile folder = PrivateFile::Folder(folder_);
  if (!folder.is_usable() || !Reserve(folder, blocks, max_blocks)) return;
  const std::string name = EntryName(label);
  // Threads in different containers may have one id.
  const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
  const std::string draft = Cat(name, ".", gettid(), ".", now);
  const PrivateFile file = folder.Open(draft, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_usable() || !file.Write(bytes) ||
      renameat(folder.descriptor(), draft.c_str(), folder.descriptor(), name.c_str()) != 0) {
    unlinkat(folder.descriptor(), draft.c_str(), 0);
  }
}

// The sizes keep one label from being the start of another.
std::string DiskCache::Label(std::string_view key) const {
  return BytesOf(version_.size()) + version_ + BytesOf(key.size()) + std::string(key);
}

const DiskCache& UserDiskCache() {
  static const DiskCache cache = ChosenCache();
  return cache;
}

}  // namespace cinn
