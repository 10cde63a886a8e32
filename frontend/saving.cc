#include "cinn/frontend/saving.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <optional>
#include <random>
#include <utility>

#include "cinn/common/text.h"
#include "cinn/saving/decode.h"
#include "cinn/saving/encode.h"

namespace cinn {
namespace {

using Path = std::filesystem::path;

FileError SystemRefusal(const Path& path, int number = errno) {
  const std::error_code code(number, std::generic_category());
  return {path, code, code.message()};
}

void CheckHasNoNul(std::string_view method, const Path& path) {
  if (path.native().find('\0') == std::string::npos) return;
  throw InvalidArgument(Cat(method, ": argument 'path' holds a NUL: '", path.native(), "'"));
}

// A pipe or a device has no length to check sizes against, and a rename would replace it.
void CheckIsRegular(const Path& path, const struct stat& status) {
  if (S_ISDIR(status.st_mode)) throw SystemRefusal(path, EISDIR);
  if (S_ISREG(status.st_mode)) return;
  throw FileError(path, std::make_error_code(std::errc::invalid_argument), "Not a regular file");
}

// Owns a descriptor.
class OpenFile {
 public:
  OpenFile(const Path& path, int flags, mode_t mode = 0)
      : descriptor_(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY, mode)) {}
  OpenFile(const OpenFile&) = delete;
  OpenFile& operator=(const OpenFile&) = delete;
  ~OpenFile() {
    if (is_open()) close(descriptor_);
  }

  bool is_open() const { return descriptor_ >= 0; }
  int descriptor() const { return descriptor_; }

 private:
  int descriptor_;
};

// Serves small fields from a buffer, and reads large ones straight to their place.
class BufferedReader {
 public:
  BufferedReader(const OpenFile& file, const Path& path) : file_(&file), path_(&path) {}

  void Fill(std::span<char> wanted) {
    while (!wanted.empty()) {
      if (unread_.empty() && wanted.size() >= buffer_.size()) {
        wanted = wanted.subspan(ReadSome(wanted));
        continue;
      }
      if (unread_.empty()) unread_ = {buffer_.data(), ReadSome(buffer_)};
      const size_t count = unread_.copy(wanted.data(), wanted.size());
      unread_.remove_prefix(count);
      wanted = wanted.subspan(count);
    }
  }

 private:
  size_t ReadSome(std::span<char> room) const {
    const ssize_t count = TEMP_FAILURE_RETRY(read(file_->descriptor(), room.data(), room.size()));
    if (count > 0) return count;
    if (count < 0) throw SystemRefusal(*path_);
    throw FileError(*path_, std::make_error_code(std::errc::io_error),
                    "The file shrank while it was read");
  }

  const OpenFile* file_;
  const Path* path_;
  std::string buffer_ = std::string(size_t{16} << 10, '\0');
  std::string_view unread_;
};

// What the path names once links are followed, which need not exist. Renaming onto a link would
// replace the link.
Path FollowLinks(const Path& path) {
  constexpr int kMaxLinks = 40;
  Path place = path;
  for (int links = 0; links <= kMaxLinks; ++links) {
    std::error_code is_no_link;
    const Path next = std::filesystem::read_symlink(place, is_no_link);
    if (is_no_link) return place;
    place = place.parent_path() / next;
  }
  throw SystemRefusal(path, ELOOP);
}

// The permissions of the file at `path`, if there is one. Throws unless it may be overwritten.
std::optional<mode_t> PermissionsToKeep(const Path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno == ENOENT && !path.empty()) return std::nullopt;
    throw SystemRefusal(path);
  }
  CheckIsRegular(path, status);
  if (faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) != 0) throw SystemRefusal(path);
  return status.st_mode & ACCESSPERMS;
}

// Beyond its limit on a file's size, the process would get a signal that ends it.
void CheckSizeIsAllowed(const Path& path, int64_t bytes) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && bytes > limit.rlim_cur) {
    throw SystemRefusal(path, EFBIG);
  }
}

// A new file beside the one that it will replace. It is removed unless it is committed.
class DraftFile {
 public:
  explicit DraftFile(const Path& path)
      : path_(path),
        permissions_(PermissionsToKeep(path)),
        destination_(FollowLinks(path)),
        folder_(destination_.parent_path() / "."),
        draft_(folder_ / RandomName()),
        file_(draft_, O_WRONLY | O_CREAT | O_EXCL, permissions_.value_or(DEFFILEMODE)) {
    if (!file_.is_open()) throw SystemRefusal(path_);
  }
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile() {
    if (!is_committed_) unlink(draft_.c_str());
  }

  void Write(std::string_view bytes) const {
    while (!bytes.empty()) {
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): it gets the size.
      const ssize_t count =
          TEMP_FAILURE_RETRY(write(file_.descriptor(), bytes.data(), bytes.size()));
      if (count < 0) throw SystemRefusal(path_);
      bytes.remove_prefix(count);
    }
  }

  void Commit() {
    // The umask may have narrowed them. Some file systems have none to set.
    if (permissions_) fchmod(file_.descriptor(), *permissions_);
    if (fsync(file_.descriptor()) != 0 || rename(draft_.c_str(), destination_.c_str()) != 0) {
      throw SystemRefusal(path_);
    }
    is_committed_ = true;
    // This makes the rename outlast a power cut. It is too late to fail: the old file is gone.
    const OpenFile folder(folder_, O_RDONLY | O_DIRECTORY);
    if (folder.is_open()) fsync(folder.descriptor());
  }

 private:
  // Not made from the file's own name, which may already be as long as a name can be.
  static std::string RandomName() {
    std::random_device entropy;
    return Cat(".cinn-", std::hex, entropy(), entropy(), ".tmp");
  }

  Path path_;
  std::optional<mode_t> permissions_;
  Path destination_;
  Path folder_;
  Path draft_;
  OpenFile file_;
  bool is_committed_ = false;
};

}  // namespace

FileError::FileError(std::filesystem::path path, std::error_code code, std::string reason)
    : Error(Cat(reason, ": '", path.native(), "'")),
      path_(std::move(path)),
      code_(code),
      reason_(std::move(reason)) {}

void SaveProgram(const Program& program, const std::filesystem::path& path) {
  CheckHasNoNul("save", path);
  const saving::Encoding encoding(program);
  CheckSizeIsAllowed(path, encoding.size());
  DraftFile draft(path);
  encoding.WriteTo([&](std::string_view bytes) { draft.Write(bytes); });
  draft.Commit();
}

Program LoadProgram(const std::filesystem::path& path) {
  CheckHasNoNul("load", path);
  // Opening a pipe would wait for a writer.
  const OpenFile file(path, O_RDONLY | O_NONBLOCK);
  struct stat status{};
  if (!file.is_open() || fstat(file.descriptor(), &status) != 0) throw SystemRefusal(path);
  CheckIsRegular(path, status);
  BufferedReader reader(file, path);
  return saving::Decode(Cat("load: '", path.native(), "'"), status.st_size,
                        [&](std::span<char> wanted) { reader.Fill(wanted); });
}

}  // namespace cinn
