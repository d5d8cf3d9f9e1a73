#pragma once

// The part of the CUDA driver's interface that the library reaches through the runtime.

enum CUresult { CUDA_SUCCESS = 0 };

CUresult cuDevicePrimaryCtxGetState(int device, unsigned* flags, int* active);
