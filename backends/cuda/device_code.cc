#include "backends/cuda/device_code.h"

#include <array>

#include "backends/cuda/nvrtc.h"
#include "cinn/common/error.h"
#include "cinn/common/text.h"
#include "cinn/compile/build_id.h"
#include "cinn/runtime/lru_cache.h"

namespace cinn::cuda_backend {
namespace {

constexpr size_t kMaxCubins = 512;
constexpr size_t kMaxCubinBytes = size_t{64} << 20;

class NvrtcProgram {
 public:
  NvrtcProgram(const std::string& source, const Gpu& gpu) : nvrtc_(GetNvrtc(gpu.driver_major)) {
    Verify(nvrtc_.nvrtcCreateProgram(&program_, source.c_str(), "cinn.cu", 0, nullptr, nullptr));
  }
  NvrtcProgram(const NvrtcProgram&) = delete;
  NvrtcProgram& operator=(const NvrtcProgram&) = delete;
  ~NvrtcProgram() { nvrtc_.nvrtcDestroyProgram(&program_); }

  // `architecture` is sm_NN for a cubin, or compute_NN to stop at PTX.
  void Compile(const std::string& architecture) const {
    const std::string target = "--gpu-architecture=" + architecture;
    // Fusing a multiply into an add would change the result of the op that rounds between them.
    const std::array options = {target.c_str(), "--std=c++17", "--fmad=false"};
    const nvrtcResult result = nvrtc_.nvrtcCompileProgram(program_, options.size(), options.data());
    if (result == NVRTC_ERROR_INVALID_OPTION) {
      throw TargetUnavailable(
          Cat(Name(), " cannot compile for ", architecture, "; install a newer NVRTC"));
    }
    if (result == NVRTC_ERROR_BUILTIN_OPERATION_FAILURE) {
      throw TargetUnavailable(Cat(Name(), " is not completely installed: ", Log()));
    }
    if (result != NVRTC_SUCCESS) Verify(result, Log());
  }

  std::string Cubin() const { return Read(nvrtc_.nvrtcGetCUBINSize, nvrtc_.nvrtcGetCUBIN); }
  std::string Ptx() const { return ReadText(nvrtc_.nvrtcGetPTXSize, nvrtc_.nvrtcGetPTX); }

 private:
  using GetSize = nvrtcResult (*)(nvrtcProgram, size_t*);
  using GetBytes = nvrtcResult (*)(nvrtcProgram, char*);

  std::string Name() const { return Cat("NVRTC ", nvrtc_.major, ".", nvrtc_.minor); }

  std::string Log() const {
    return ReadText(nvrtc_.nvrtcGetProgramLogSize, nvrtc_.nvrtcGetProgramLog);
  }

  std::string Read(GetSize get_size, GetBytes get_bytes) const {
    size_t size = 0;
    Verify(get_size(program_, &size));
    std::string bytes(size, '\0');
    Verify(get_bytes(program_, bytes.data()));
    return bytes;
  }

  std::string ReadText(GetSize get_size, GetBytes get_bytes) const {
    std::string text = Read(get_size, get_bytes);
    text.erase(text.find_last_not_of('\0') + 1);
    return text;
  }

  void Verify(nvrtcResult result, std::string_view log = "") const {
    if (result == NVRTC_SUCCESS) return;
    if (result == NVRTC_ERROR_OUT_OF_MEMORY) throw OutOfMemory("out of memory in NVRTC");
    throw InternalError(
        Cat(Name(), " failed with ", nvrtc_.nvrtcGetErrorString(result), "\n", log));
  }

  const Nvrtc& nvrtc_;
  nvrtcProgram program_ = nullptr;
};

std::string FindOrCompile(const std::string& source, const std::string& architecture,
                          const Gpu& gpu, const DiskCache& disk) {
  // NVRTC's options are part of cinn's build. Its version does not tell patch releases apart.
  const Nvrtc& nvrtc = GetNvrtc(gpu.driver_major);
  const std::string key =
      Cat("cuda ", architecture, " ", nvrtc.major, ".", nvrtc.minor, " ",
          BuildIdAt(reinterpret_cast<const void*>(nvrtc.nvrtcVersion)), "\n", source);
  if (auto cubin = disk.Find(key)) return std::move(*cubin);

  const NvrtcProgram program(source, gpu);
  program.Compile(architecture);
  std::string cubin = program.Cubin();
  disk.Add(key, cubin);
  return cubin;
}

}  // namespace

std::shared_ptr<const std::string> CompileToCubin(const std::string& source, const Gpu& gpu,
                                                  const DiskCache& disk) {
  // Never destroyed, since other threads may still use it while the process exits.
  static auto* const cache = new LruCache<std::string>(kMaxCubins, kMaxCubinBytes);
  const std::string architecture = Cat("sm_", gpu.architecture);
  std::string key = Cat(architecture, ";", source);
  if (auto cubin = cache->Find(key)) return cubin;

  auto cubin = std::make_shared<const std::string>(FindOrCompile(source, architecture, gpu, disk));
  const size_t bytes = key.size() + cubin->size();
  cache->Add(std::move(key), cubin, bytes);
  return cubin;
}

std::string CompileToPtx(const std::string& source, const Gpu& gpu) {
  const NvrtcProgram program(source, gpu);
  program.Compile(Cat("compute_", gpu.architecture));
  return program.Ptx();
}

}  // namespace cinn::cuda_backend
