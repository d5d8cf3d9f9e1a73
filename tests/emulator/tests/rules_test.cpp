// Each rule of the stand-ins for CUDA and cuBLAS, on a call that breaks it.

#include <cublasLt.h>
#include <gnn/core/runtime.h>

#include "tests/emulator/driver.h"
#include "tests/emulator/tests/support.h"

namespace gnn::test {
namespace {

cudaStream_t new_stream() {
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  return stream;
}

cudaStream_t capturing_stream(cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed) {
  cudaStream_t stream = new_stream();
  cudaStreamBeginCapture(stream, mode);
  return stream;
}

/// Each test starts on device 0, with nothing queued.
class EmulatedRuntime : public ::testing::Test {
 protected:
  void SetUp() override {
    cudaSetDevice(0);
    cudaDeviceSynchronize();
  }

  const Tensor tensor_ = gpu_integers(1024);
  int32_t* const memory_ = address<int32_t>(tensor_);
};

TEST_F(EmulatedRuntime, GivesAnOldValueToWhoeverDoesNotWait) {
  cudaStream_t writer = new_stream(), reader = new_stream();
  const auto read = [&] {
    int32_t value = 5;
    cudaMemcpyAsync(&value, memory_, 4, cudaMemcpyDeviceToHost, reader);
    EXPECT_EQ(value, 5);
    cudaStreamSynchronize(reader);
    return value;
  };
  cudaMemsetAsync(memory_, 1, 4, writer);
  EXPECT_EQ(read(), 0);
  cudaEvent_t written = nullptr;
  cudaEventCreateWithFlags(&written, cudaEventDisableTiming);
  cudaEventRecord(written, writer);
  cudaMemsetAsync(memory_, 2, 4, writer);
  cudaStreamWaitEvent(reader, written, 0);
  EXPECT_EQ(read(), 0x01010101);
  cudaEventDestroy(written);
  cudaStreamSynchronize(writer);
}

TEST_F(EmulatedRuntime, ReadsPinnedMemoryOnlyWhenTheCopyRuns) {
  void* pinned = nullptr;
  cudaHostAlloc(&pinned, 4, cudaHostAllocPortable);
  int32_t pageable = 0;
  for (int32_t* source : {&pageable, static_cast<int32_t*>(pinned)}) {
    *source = 1;
    cudaMemcpyAsync(memory_, source, 4, cudaMemcpyHostToDevice, nullptr);
    *source = 2;
    EXPECT_EQ(tensor_[0].item<int32_t>(), source == pinned ? 2 : 1);
  }
}

TEST_F(EmulatedRuntime, CountsWhatAGraphHoldsAndEachWait) {
  cudaStream_t stream = capturing_stream();
  emulator::LockedDriver()->log.emplace();
  cudaMemsetAsync(memory_, 0, 4, stream);
  cudaMemcpyAsync(memory_ + 1, memory_, 4, cudaMemcpyDefault, stream);
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&executable, graph, 0);
  cudaGraphDestroy(graph);
  for (int i = 0; i < 3; ++i) cudaGraphLaunch(executable, stream);
  cudaGraphExecDestroy(executable);
  cudaStreamSynchronize(stream);
  const emulator::Log log =
      std::exchange(emulator::LockedDriver()->log, {}).value_or(emulator::Log());
  EXPECT_EQ(log.launches.size(), 6);
  EXPECT_EQ(log.waits, 1);
}

TEST_F(EmulatedRuntime, StopsOnWhatACaptureForbids) {
  void* memory = nullptr;
  const int32_t pageable = 0;
  EXPECT_STOPS(cudaStreamBeginCapture(nullptr, cudaStreamCaptureModeRelaxed), "default stream");
  EXPECT_STOPS(cudaStreamSynchronize(capturing_stream()), "waited for during its capture");
  EXPECT_STOPS(cudaStreamQuery(capturing_stream()), "queried during its capture");
  EXPECT_STOPS((capturing_stream(), cudaDeviceSynchronize()), "waited for during a capture");
  EXPECT_STOPS((capturing_stream(), cudaFree(memory_)), "ends a capture");
  EXPECT_STOPS((capturing_stream(cudaStreamCaptureModeGlobal), cudaMalloc(&memory, 1)),
               "not relaxed");
  EXPECT_STOPS(cudaMemcpyAsync(memory_, &pageable, 4, cudaMemcpyDefault, capturing_stream()),
               "pageable copy");
}

TEST_F(EmulatedRuntime, StopsOnAWrongStreamOrRange) {
  cudaStream_t stream = new_stream();
  EXPECT_STOPS((cudaSetDevice(1), emulator::call_library("", stream, [] {})), "current device");
  cudaStreamDestroy(stream);
  EXPECT_STOPS(cudaStreamSynchronize(stream), "the stream is destroyed");
  EXPECT_STOPS(cudaMemcpyAsync(memory_, memory_ + 1, 4, cudaMemcpyHostToDevice, nullptr),
               "direction");
  EXPECT_STOPS((cudaMemcpyAsync(memory_, memory_ + 1023, 8, cudaMemcpyDefault, nullptr),
                cudaDeviceSynchronize()),
               "passes the end");
}

/// A right product of 8 × 8 matrices, for a test to spoil.
struct BlasCall {
  const void* a;
  int leading = 8;
  cudaDataType_t type = CUDA_R_32F;
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
  int device = 0;

  void plainly() const {
    const Tensor b = gpu_integers(64), c = gpu_integers(64);
    cublasHandle_t handle = nullptr;
    cublasCreate(&handle);
    cublasSetStream(handle, stream);
    if (workspace != nullptr) cublasSetWorkspace(handle, workspace, 256);
    cudaSetDevice(device);
    const float one = 1;
    cublasGemmStridedBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 8, 8, 8, &one, a, type, leading, 0,
                               address(b), type, 8, 0, &one, address(c), type, 8, 0, 1, compute,
                               CUBLAS_GEMM_DEFAULT);
    cublasDestroy(handle);
  }

  void with_bias(const void* bias) const {
    const Tensor b = gpu_integers(64), c = gpu_integers(64);
    cublasHandle_t handle = nullptr;
    cublasCreate(&handle);
    cublasLtMatmulDescOpaque_t operation = {
        .compute = compute, .epilogue = CUBLASLT_EPILOGUE_BIAS, .bias = bias};
    cublasLtMatrixLayoutOpaque_t layout = {type, 8, 8, leading};
    const cublasLtMatmulAlgo_t with_the_defaults = {};
    const float one = 1;
    cublasLtMatmul(reinterpret_cast<cublasLtHandle_t>(handle), &operation, &one, a, &layout,
                   address(b), &layout, &one, address(c), &layout, address(c), &layout,
                   &with_the_defaults, nullptr, 0, stream);
    cublasDestroy(handle);
  }
};

TEST_F(EmulatedRuntime, StopsOnWhatCublasForbids) {
  using Call = BlasCall;
  const std::array<float, 64> on_host = {};
  const void* off_by_a_byte = reinterpret_cast<char*>(memory_) + 1;
  Call{memory_}.plainly();
  EXPECT_STOPS((Call{.a = memory_, .leading = 7}.plainly()), "leading dimension");
  EXPECT_STOPS((Call{.a = memory_, .leading = 200}.plainly()), "not within an allocation");
  EXPECT_STOPS(Call{on_host.data()}.plainly(), "not within an allocation");
  EXPECT_STOPS(Call{off_by_a_byte}.plainly(), "not aligned");
  EXPECT_STOPS((Call{.a = memory_, .workspace = memory_ + 4}.plainly()), "256-byte alignment");
  EXPECT_STOPS((Call{.a = memory_, .stream = capturing_stream()}.plainly()), "set a workspace");
  EXPECT_STOPS((Call{.a = memory_, .type = CUDA_R_16F}.plainly()), "in half precision");
  EXPECT_STOPS((Call{.a = memory_, .device = 1}.plainly()), "another device");
  EXPECT_STOPS((emulator::LockedDriver()->gpus[0].capability = 75,
                Call{.a = memory_, .compute = CUBLAS_COMPUTE_32F_FAST_TF32}.plainly()),
               "compute capability 8.0");

  Call{memory_}.with_bias(memory_);
  EXPECT_STOPS(Call{memory_ + 4}.with_bias(memory_), "less aligned than promised");
  EXPECT_STOPS(Call{memory_}.with_bias(on_host.data()), "the bias is not within");
  EXPECT_STOPS((Call{.a = memory_, .type = CUDA_R_16F}.with_bias(memory_)), "in half precision");
  cublasLtMatrixLayoutOpaque_t layout = {};
  const int64_t too_wide = 1;
  EXPECT_STOPS(
      cublasLtMatrixLayoutSetAttribute(&layout, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, &too_wide, 8),
      "another size");
}

}  // namespace
}  // namespace gnn::test
