#include "tests/emulator/host_compiler.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>
#include <functional>
#include <string_view>
#include <vector>

#include "tests/emulator/failure.h"
#include "tests/emulator/settings.h"

namespace cinn::emulator {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

constexpr char kShim[] = CINN_SOURCE_ROOT "/tests/emulator/shim.h";
constexpr char kInterface[] = CINN_SOURCE_ROOT "/tests/emulator/kernel_interface.h";

std::string ReadFile(const fs::path& path) { return Cat(std::ifstream(path).rdbuf()); }

Command CompilerCommand() {
  Command command = {CINN_HOST_COMPILER, "-std=c++17", "-I", CINN_SOURCE_ROOT, "-include", kShim};
  const auto add = [&](const Command& flags) {
    command.insert(command.end(), flags.begin(), flags.end());
  };
  // What NVRTC makes of the source: no contraction, and loads through a cast pointer.
  add({"-ffp-contract=off", "-fno-strict-aliasing", "-fno-math-errno"});
  // A variable that is read before it is written then spoils the result.
  add({"-ftrivial-auto-var-init=pattern"});
  // Compiling takes longer than most kernels run.
  add({"-Og", "-w", "-pipe", "-fno-exceptions", "-shared", "-fPIC", "-nostartfiles"});
  add({"-Wl,-Bsymbolic"});
  if (GetSettings().sanitize) {
    add({"-g1", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"});
  } else {
    add({"-nodefaultlibs"});
  }
  return command;
}

// Returns whether the command succeeded. What it prints goes to `log`.
bool Run(Command command, const fs::path& log) {
  std::vector<char*> arguments;
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);

  // The sanitizer's run time is preloaded into this process, and would slow the compiler down.
  std::vector<char*> environment;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!std::string_view(*variable).starts_with("LD_PRELOAD=")) environment.push_back(*variable);
  }
  environment.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, log.c_str(), O_WRONLY | O_CREAT, 0644);
  pid_t child = 0;
  const int error =
      posix_spawn(&child, arguments[0], &actions, nullptr, arguments.data(), environment.data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw Failure(Status::kInvalidImage, "cannot start ", command[0]);

  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  return status == 0;
}

}  // namespace

fs::path CompileForHost(const std::string& source) {
  Command command = CompilerCommand();
  const std::string inputs = Cat(Join(command), ReadFile(kShim), ReadFile(kInterface), source);
  const fs::path stem = GetSettings().cache_folder / Cat(std::hash<std::string>()(inputs));
  fs::path library = Cat(stem.native(), ".so");
  if (fs::exists(library)) return library;

  // Other processes may be building the same module, so files get their names once complete.
  const fs::path draft = Cat(stem.native(), ".", getpid(), ".draft");
  const fs::path log = Cat(stem.native(), ".", getpid(), ".log");
  const fs::path source_file = Cat(stem.native(), ".cu");  // Sanitizer reports point into it.
  fs::create_directories(stem.parent_path());
  std::ofstream(draft) << source;
  fs::rename(draft, source_file);

  command.insert(command.end(), {"-x", "c++", source_file, "-o", draft, "-lm", "-lgcc"});
  const bool succeeded = Run(command, log);
  const std::string messages = ReadFile(log);
  fs::remove(log);
  if (!succeeded) throw Failure(Status::kInvalidImage, "the host's compiler says:\n", messages);
  fs::rename(draft, library);
  return library;
}

}  // namespace cinn::emulator
