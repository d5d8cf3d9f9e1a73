// Stands in for the CUDA runtime, and stops on a call that its manual forbids.

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#include <cstring>
#include <string_view>
#include <utility>

#include <unistd.h>
#include "tests/emulator/driver.h"
#include "tests/emulator/peers.h"

using namespace emulator;

struct CUevent_st {
  int device;
  /// Where it was last recorded.
  std::shared_ptr<Stream> stream = {};
  uint64_t position = 0;
};

struct CUgraph_st {
  int device;
  std::vector<Operation> operations;
};

struct CUgraphExec_st : CUgraph_st {};

namespace {

/// The oldest GPU for which CUDA 13 compiles.
constexpr int kOldestCapability = 75;

thread_local cudaError_t last_error = cudaSuccess;
thread_local int open_ranges = 0;

std::map<const char*, size_t>& pinned_memory() {
  static auto* pinned = new std::map<const char*, size_t>;
  return *pinned;
}

bool is_pinned(const void* address) {
  const auto next = pinned_memory().upper_bound(static_cast<const char*>(address));
  return next != pinned_memory().begin() &&
         address < std::prev(next)->first + std::prev(next)->second;
}

/// Where a copy finds these bytes, of the host or of any device.
char* reach(const void* address, size_t bytes) {
  const int owner = Processor::owner_of(address);
  if (owner < 0) return static_cast<char*>(const_cast<void*>(address));
  require(Processor::of(owner).holds(address, bytes), "a copy passes the end of an allocation");
  return Processor::of(owner).window_on(address);
}

void require_device(int device) { require(device >= 0 && device < kDevices, "no such device"); }

}  // namespace

cudaError_t cudaGetLastError() { return std::exchange(last_error, cudaSuccess); }

const char* cudaGetErrorName(cudaError_t error) {
  return error == cudaErrorMemoryAllocation ? "cudaErrorMemoryAllocation" : "cudaError";
}

const char* cudaGetErrorString(cudaError_t) { return "an error of the emulated GPU"; }

CUresult cuDevicePrimaryCtxGetState(int device, unsigned*, int* active) {
  require_device(device);
  *active = LockedDriver()->gpus[device].has_context ? 1 : 0;
  return CUDA_SUCCESS;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* name, void** function, unsigned,
                                             unsigned long long, cudaDriverEntryPointQueryResult*) {
  require(name == std::string_view("cuDevicePrimaryCtxGetState"), "that call is not emulated");
  *function = reinterpret_cast<void*>(cuDevicePrimaryCtxGetState);
  return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int* count) {
  *count = kDevices;
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = Driver::current_device;
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  require_device(device);
  Driver::current_device = device;
  LockedDriver()->context();
  return cudaSuccess;
}

// The devices have one UUID, so ranks take them for one GPU, and sum through the host. Peers each
// have their own.
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  require_device(device);
  const int capability = LockedDriver()->gpus[device].capability;
  *properties = {.name = "emulated GPU", .major = capability / 10, .minor = capability % 10};
  const pid_t process = has_peers() ? getpid() : 0;
  std::memcpy(&properties->uuid, &process, sizeof process);
  return cudaSuccess;
}

// The sizes and clocks are an H100's.
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int device) {
  require_device(device);
  const int capability = LockedDriver()->gpus[device].capability;
  switch (attribute) {
    case cudaDevAttrClockRate: *value = 1'980'000; break;
    case cudaDevAttrMultiProcessorCount: *value = 132; break;
    case cudaDevAttrMemoryClockRate: *value = 2'619'000; break;
    case cudaDevAttrGlobalMemoryBusWidth: *value = 5120; break;
    case cudaDevAttrL2CacheSize: *value = 50 << 20; break;
    case cudaDevAttrComputeCapabilityMajor: *value = capability / 10; break;
    case cudaDevAttrComputeCapabilityMinor: *value = capability % 10; break;
  }
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes*, const void*) {
  const LockedDriver driver;
  if (driver->gpus[driver->context()].capability >= kOldestCapability) return cudaSuccess;
  return last_error = cudaErrorNoKernelImageForDevice;
}

cudaError_t cudaDeviceSynchronize() {
  LockedDriver()->wait_for_device();
  return cudaSuccess;
}

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  const LockedDriver driver;
  driver->require_no_strict_capture();
  *memory = Processor::of(driver->context()).allocate(bytes);
  return *memory != nullptr ? cudaSuccess : last_error = cudaErrorMemoryAllocation;
}

// It may wait for the device, and so counts as a wait. It does not promise to, and so runs nothing.
cudaError_t cudaFree(void* memory) {
  const LockedDriver driver;
  require(!driver->is_capturing(), "cudaFree may wait for the device, which ends a capture");
  if (driver->log) ++driver->log->waits;
  Processor::of(driver->context()).free(memory);
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned) {
  const LockedDriver driver;
  driver->require_no_strict_capture();
  driver->context();
  *memory = new char[bytes];
  pinned_memory()[static_cast<char*>(*memory)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  const LockedDriver driver;
  driver->context();
  const bool from_host = Processor::owner_of(from) < 0, to_host = Processor::owner_of(to) < 0;
  require(kind == cudaMemcpyDefault || (from_host == (kind == cudaMemcpyHostToDevice) &&
                                        to_host == (kind == cudaMemcpyDeviceToHost)),
          "a copy's direction does not match its pointers");
  // Pageable memory is read before the call returns; pinned memory only when the copy runs.
  std::vector<char> staged;
  if (from_host && !is_pinned(from)) {
    require(!driver->stream(stream)->capture, "a replay would not repeat a pageable copy");
    staged.assign(reach(from, bytes), reach(from, bytes) + bytes);
  }
  const char* name = from_host ? "copy to the GPU" : to_host ? "copy to the host" : "copy";
  driver->enqueue(*driver->stream(stream),
                  {[=, staged = std::move(staged)] {
                     Processor::finish();
                     std::memcpy(reach(to, bytes),
                                 staged.empty() ? reach(from, bytes) : staged.data(), bytes);
                   },
                   Task{.name = name}});
  return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void* memory, int value, size_t bytes, cudaStream_t stream) {
  require_on_device(memory, bytes, "a memset passes the end of an allocation");
  call_library("memset", stream, [=] { std::memset(memory, value, bytes); });
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned flags) {
  require(flags == cudaStreamNonBlocking, "only streams that do not block are emulated");
  *stream = static_cast<cudaStream_t>(LockedDriver()->create_stream());
  return cudaSuccess;
}

cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  const LockedDriver driver;
  driver->context();
  require(stream != nullptr, "the default stream cannot be destroyed");
  driver->stream(stream)->is_destroyed = true;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t handle) {
  const LockedDriver driver;
  driver->context();
  Stream& stream = *driver->stream(handle);
  require(!stream.capture, "a stream cannot be waited for during its capture");
  driver->require_no_strict_capture();
  driver->wait_for(stream, stream.end());
  return cudaSuccess;
}

// One operation a call, so that a loop of these has to turn.
cudaError_t cudaStreamQuery(cudaStream_t handle) {
  const LockedDriver driver;
  Stream& stream = *driver->stream(handle);
  require(!stream.capture, "a stream cannot be queried during its capture");
  if (stream.queue.empty()) return cudaSuccess;
  if (!stream.queue.front().is_stuck()) driver->wait_for(stream, stream.finished + 1);
  return cudaErrorNotReady;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t handle, cudaEvent_t event, unsigned) {
  const LockedDriver driver;
  Stream& stream = *driver->stream(handle);
  require(!stream.capture, "a capture cannot wait for work outside it");
  if (event->stream == nullptr) return cudaSuccess;
  driver->enqueue(stream, {[last = *event] { last.stream->run_until(last.position); }});
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  *event = new CUevent_st{LockedDriver()->context()};
  return cudaSuccess;
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  LockedDriver()->context();
  delete event;
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t handle) {
  const LockedDriver driver;
  event->stream = driver->stream(handle);
  require(event->stream->device == event->device, "an event needs a stream of its own device");
  require(!event->stream->capture, "events within a capture are not emulated");
  event->position = event->stream->end();
  return cudaSuccess;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const LockedDriver driver;
  driver->context();
  driver->require_no_strict_capture();
  if (event->stream != nullptr && event->stream->finished < event->position) {
    driver->wait_for(*event->stream, event->position);
  }
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t handle, cudaStreamCaptureMode mode) {
  const LockedDriver driver;
  require(handle != nullptr, "the default stream cannot be captured");
  Stream& stream = *driver->stream(handle);
  require(!stream.capture, "the stream is being captured already");
  stream.capture = {{}, mode == cudaStreamCaptureModeRelaxed, std::this_thread::get_id()};
  return cudaSuccess;
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  const LockedDriver driver;
  driver->context();
  *status =
      driver->stream(stream)->capture ? cudaStreamCaptureStatusActive : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  const LockedDriver driver;
  Stream& stream = *driver->stream(handle);
  std::optional<Capture> capture = std::exchange(stream.capture, {});
  if (!capture) stop("the stream is not being captured");
  require(capture->is_relaxed || capture->thread == std::this_thread::get_id(),
          "a capture that is not relaxed must end on the thread that began it");
  *graph = new CUgraph_st{stream.device, std::move(capture->operations)};
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long) {
  *executable = new CUgraphExec_st{*graph};
  return cudaSuccess;
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete graph;
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t handle) {
  const LockedDriver driver;
  Stream& stream = *driver->stream(handle);
  require(!stream.capture, "a graph cannot be launched during a capture");
  require(stream.device == executable->device, "a graph needs a stream of its own device");
  for (const Operation& operation : executable->operations) driver->enqueue(stream, operation);
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  LockedDriver()->context();
  delete executable;
  return cudaSuccess;
}

int nvtxRangePushA(const char*) { return open_ranges++; }

int nvtxRangePop() {
  require(open_ranges > 0, "no NVTX range is open");
  return --open_ranges;
}
