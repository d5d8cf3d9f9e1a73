# Sets GNN_REAL_CUDA if kernels are compiled with nvcc, and GNN_WITH_CUDA if the host code may call
# them at all, on a GPU or on the tests' emulated device.

set(GNN_REAL_CUDA OFF)
if(GNN_CUDA STREQUAL "AUTO")
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(GNN_REAL_CUDA ON)
  endif()
elseif(GNN_CUDA AND NOT GNN_CUDA STREQUAL "EMULATED")
  set(GNN_REAL_CUDA ON)
endif()

if(GNN_REAL_CUDA)
  # One architecture keeps the build short: this machine's GPU, or Hopper if there is none.
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    execute_process(COMMAND nvidia-smi -L RESULT_VARIABLE no_gpu OUTPUT_QUIET ERROR_QUIET)
    if(no_gpu)
      set(CMAKE_CUDA_ARCHITECTURES 90)
    else()
      set(CMAKE_CUDA_ARCHITECTURES native)
    endif()
  endif()
  enable_language(CUDA)
  # CMake 3.25.1, as in Debian 12, does not know that nvcc has C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  find_package(CUDAToolkit 12 REQUIRED)
  # Either runtime looks for the driver only when it is called. Shared libraries must share one.
  set(GNN_CUDA_RUNTIME CUDA::cudart_static)
  if(BUILD_SHARED_LIBS)
    set(GNN_CUDA_RUNTIME CUDA::cudart)
    set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
  endif()
endif()

if(GNN_REAL_CUDA OR GNN_CUDA STREQUAL "EMULATED")
  set(GNN_WITH_CUDA 1)
else()
  set(GNN_WITH_CUDA 0)
endif()
