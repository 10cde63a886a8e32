#include "backends/cuda/cuda_device.h"

#include <algorithm>
#include <map>

#include "backends/cuda/allocation.h"
#include "backends/cuda/gpu.h"
#include "cinn/common/check.h"
#include "cinn/runtime/execution_plan.h"

namespace cinn::cuda_backend {
namespace {

// Kernels use 128-bit accesses on every argument.
constexpr CUdeviceptr kArgumentAlignment = 16;

bool IsOnDevice(const Tensor& tensor) { return tensor.target().is_cuda(); }

void QueueCopy(const Tensor& from, const Tensor& to, CUstream stream) {
  const int64_t bytes = from.type().num_bytes();
  if (bytes == 0) return;
  if (!IsOnDevice(from)) {
    CINN_CUDA_CALL(cuMemcpyHtoDAsync_v2, AddressOf(to), from.data(), bytes, stream);
  } else if (!IsOnDevice(to)) {
    CINN_CUDA_CALL(cuMemcpyDtoHAsync_v2, to.data(), AddressOf(from), bytes, stream);
  } else {
    CINN_CUDA_CALL(cuMemcpyDtoDAsync_v2, AddressOf(to), AddressOf(from), bytes, stream);
  }
}

class EventStopwatch final : public Stopwatch {
 public:
  explicit EventStopwatch(CUcontext context)
      : context_(context), start_(context, CU_EVENT_DEFAULT), stop_(context, CU_EVENT_DEFAULT) {}

  void Start(Stream stream) override { start_.Record(static_cast<CUstream>(stream.handle)); }
  void Stop(Stream stream) override { stop_.Record(static_cast<CUstream>(stream.handle)); }

  double Seconds() const override {
    const ContextScope scope(context_);
    stop_.Wait();
    return stop_.SecondsSince(start_);
  }

 private:
  CUcontext context_;
  Event start_;
  Event stop_;
};

}  // namespace

// The work of one Run, all of it on one stream.
class CudaDevice::Call {
 public:
  Call(CudaDevice& device, const ExecutionPlan& plan, CUstream stream)
      : device_(device), plan_(plan), stream_(stream), state_(plan) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;

  ~Call() {
    if (is_complete_ && temporaries_.empty()) return;
    ReleaseInContext(device_.context_, [&] {
      for (const CUdeviceptr address : temporaries_) DevicePool::Free(address, stream_);
      // Whatever a failed call did queue must end before its inputs and results go away.
      if (!is_complete_) Wait();
    });
  }

  // Returns at once, unless some inputs are on the host or there are indices to check.
  std::vector<Tensor> RunLeavingResults(const std::vector<Tensor>& inputs) {
    PlaceInputs(inputs);
    // A copy from pinned memory has not read it yet, and the caller may change it on our return.
    if (!std::ranges::all_of(inputs, IsOnDevice)) Wait();

    const auto done = std::make_shared<const Event>(device_.context_);
    int64_t bytes = read_bytes_;
    for (const TensorType& type : plan_.outputs) {
      results_.push_back(device_.AllocateTensor(type, stream_, done));
      bytes += type.num_bytes();
    }
    Launch();
    done->Record(stream_);
    // On the legacy stream, results are freed in order, and so tie up no memory.
    if (!read_.empty() || !IsLegacy(stream_)) device_.queued_.Add({done, read_, bytes});
    is_complete_ = true;
    return std::move(results_);
  }

  std::vector<Tensor> RunFetchingResults(const std::vector<Tensor>& inputs) {
    PlaceInputs(inputs);
    for (const TensorType& type : plan_.outputs) {
      results_.push_back(Temporary(type));
      fetched_.emplace_back(type);
    }
    Launch();
    for (size_t i = 0; i < results_.size(); ++i) QueueCopy(results_[i], fetched_[i], stream_);
    Wait();
    is_complete_ = true;
    return std::move(fetched_);
  }

 private:
  void PlaceInputs(const std::vector<Tensor>& inputs) {
    for (const Tensor& constant : plan_.constants) BeginReading(constant);
    for (const Tensor& input : inputs) {
      if (IsOnDevice(input)) BeginReading(input);
      if (IsOnDevice(input) && AddressOf(input) % kArgumentAlignment == 0) {
        input_data_.push_back(input.data());
      } else {
        const Tensor copy = Temporary(input.type());
        QueueCopy(input, copy, stream_);
        input_data_.push_back(copy.data());
      }
    }
  }

  void BeginReading(const Tensor& tensor) {
    Allocation* allocation = Allocation::Of(tensor);
    if (allocation != nullptr) allocation->Precede(stream_);
    if (allocation == nullptr || !IsLegacy(stream_)) {
      read_.push_back(TensorInternals::Memory(tensor));
      read_bytes_ += tensor.type().num_bytes();
    }
  }

  Tensor Temporary(const TensorType& type) {
    return Tensor::Borrow(type, TemporaryBlock(type.num_bytes()), device_.target());
  }

  void* TemporaryBlock(int64_t bytes) {
    return AsPointer(temporaries_.emplace_back(device_.AllocateBlock(bytes, stream_)));
  }

  void Launch() {
    std::vector<void*> output_data(results_.size());
    std::ranges::transform(results_, output_data.begin(), &Tensor::data);
    void* workspace = plan_.workspace_bytes > 0 ? TemporaryBlock(plan_.workspace_bytes) : nullptr;
    void* state = state_.bytes() > 0 ? PlaceState() : nullptr;
    plan_.Launch(input_data_.data(), output_data.data(), workspace, state, Stream{stream_});
    if (!plan_.index_checks.empty()) CheckIndices(state);
  }

  // The driver has read pageable memory by the time that it returns.
  void* PlaceState() {
    void* state = TemporaryBlock(state_.bytes());
    CINN_CUDA_CALL(cuMemcpyHtoDAsync_v2, temporaries_.back(), state_.data(), state_.bytes(),
                   stream_);
    return state;
  }

  void CheckIndices(const void* state) {
    CINN_CUDA_CALL(cuMemcpyDtoHAsync_v2, state_.data(), reinterpret_cast<CUdeviceptr>(state),
                   state_.bytes(), stream_);
    Wait();
    state_.CheckIndices();
  }

  void Wait() const { CINN_CUDA_CALL(cuStreamSynchronize, stream_); }

  CudaDevice& device_;
  const ExecutionPlan& plan_;
  CUstream stream_;
  CallState state_;
  std::vector<const void*> input_data_;
  std::vector<std::shared_ptr<void>> read_;  // What must be kept alive until the call is done.
  int64_t read_bytes_ = 0;
  std::vector<CUdeviceptr> temporaries_;
  std::vector<Tensor> results_;
  std::vector<Tensor> fetched_;
  bool is_complete_ = false;
};

CudaDevice& CudaDevice::Get(int ordinal) {
  GetDriver();  // Throws in a forked child, which may have inherited the mutex locked.
  static std::mutex mutex;
  // Never destroyed, since tensors and executables may outlive static destructors.
  static auto* const devices = new std::map<int, CudaDevice*>;
  const std::scoped_lock lock(mutex);
  if (!devices->contains(ordinal)) {
    CUcontext context = RetainPrimaryContext(QueryGpu(ordinal).ordinal);
    const ContextScope scope(context);
    devices->emplace(ordinal, new CudaDevice(ordinal, context));
  }
  return *devices->at(ordinal);
}

Tensor CudaDevice::Allocate(const TensorType& type) {
  const ContextScope scope(context_);
  pool_.FreeSetAsideIfMuch();
  const auto allocated = std::make_shared<const Event>(context_);
  Tensor tensor = AllocateTensor(type, nullptr, allocated);
  allocated->Record(nullptr);
  return tensor;
}

void CudaDevice::Copy(const Tensor& from, const Tensor& to) {
  const ContextScope scope(context_);
  // Any stream may still be using the elements that are about to be replaced.
  if (IsOnDevice(to)) CINN_CUDA_CALL(cuCtxSynchronize);
  if (Allocation* allocation = Allocation::Of(from)) allocation->Precede(nullptr);
  QueueCopy(from, to, nullptr);
  CINN_CUDA_CALL(cuStreamSynchronize, nullptr);
  queued_.ReleaseFinished();
}

void CudaDevice::Share(const Tensor& tensor, std::optional<Stream> stream) {
  const ContextScope scope(context_);
  Allocation* allocation = Allocation::Of(tensor);
  Check(allocation != nullptr, "shared a tensor that cinn did not allocate");
  auto* const consumer = static_cast<CUstream>(stream.value_or(Stream()).handle);
  if (stream) allocation->Precede(consumer);
  if (!stream || !IsLegacy(consumer)) allocation->MarkUntracked();
}

std::vector<Tensor> CudaDevice::Run(const ExecutionPlan& plan, const std::vector<Tensor>& inputs,
                                    Stream stream) {
  const ContextScope scope(context_);
  queued_.ReleaseFinished();
  pool_.FreeSetAsideIfMuch();
  Call call(*this, plan, static_cast<CUstream>(stream.handle));
  return std::ranges::any_of(inputs, IsOnDevice) ? call.RunLeavingResults(inputs)
                                                 : call.RunFetchingResults(inputs);
}

std::unique_ptr<Stopwatch> CudaDevice::MakeStopwatch() {
  const ContextScope scope(context_);
  return std::make_unique<EventStopwatch>(context_);
}

CUdeviceptr CudaDevice::AllocateBlock(int64_t bytes, CUstream stream) {
  if (const auto address = pool_.TryAllocate(bytes, stream)) return *address;
  // Ending all queued work releases what it held, and the second wait completes those releases.
  CINN_CUDA_CALL(cuCtxSynchronize);
  queued_.ReleaseFinished();
  pool_.FreeSetAside();
  CINN_CUDA_CALL(cuCtxSynchronize);
  if (const auto address = pool_.TryAllocate(bytes, stream)) return *address;
  throw OutOfMemory(
      Cat("out of CUDA device memory: cannot allocate ", bytes, " bytes on ", ToString(target())));
}

Tensor CudaDevice::AllocateTensor(const TensorType& type, CUstream stream,
                                  std::shared_ptr<const Event> written) {
  const int64_t bytes = type.num_bytes();
  auto allocation = std::make_unique<Allocation>(context_, pool_, AllocateBlock(bytes, stream),
                                                 bytes, stream, std::move(written));
  return {type, Allocation::ToMemory(std::move(allocation)), target()};
}

}  // namespace cinn::cuda_backend
