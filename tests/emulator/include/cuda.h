#pragma once

// The part of the CUDA driver's interface that the library reaches through the runtime.

#include <cuda_runtime_api.h>

enum CUresult { CUDA_SUCCESS = 0 };
enum CUstreamCaptureStatus { CU_STREAM_CAPTURE_STATUS_NONE = 0, CU_STREAM_CAPTURE_STATUS_ACTIVE };

CUresult cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active);
CUresult cuStreamIsCapturing(cudaStream_t stream, CUstreamCaptureStatus* status);
