# gnn::distributed holds ProcessGroup, and all calls into MPI and NCCL. It is built without them too.

set(GNN_MPI AUTO CACHE STRING "AUTO (if MPI is found), ON or OFF")
set(GNN_NCCL AUTO CACHE STRING "AUTO (if NCCL is found, with CUDA and MPI), ON or OFF")

set(distributed ${PROJECT_SOURCE_DIR}/train/src/distributed)
gnn_add_library(distributed ${distributed}/process_group.cpp)
target_link_libraries(gnn_distributed PUBLIC gnn::core)
target_link_libraries(gnn_all INTERFACE gnn::distributed)

set(GNN_WITH_MPI 0)
if(GNN_MPI)
  # CMake's own module would link the old C++ bindings, or need a C compiler.
  pkg_search_module(GNN_MPI QUIET IMPORTED_TARGET GLOBAL mpi-c ompi-c mpich)
  if(GNN_MPI_FOUND)
    set(GNN_WITH_MPI 1)
    target_sources(gnn_distributed PRIVATE ${distributed}/vendor/mpi.cpp)
    target_compile_definitions(gnn_distributed PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
    target_link_libraries(gnn_distributed PRIVATE PkgConfig::GNN_MPI)
  elseif(NOT GNN_MPI STREQUAL "AUTO")
    message(FATAL_ERROR "GNN_MPI is on, and pkg-config finds no MPI; install libopenmpi-dev")
  endif()
endif()

set(GNN_WITH_NCCL 0)
if(GNN_NCCL AND GNN_WITH_MPI AND GNN_REAL_CUDA)
  find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
  gnn_import_library(nccl HINTS ${CUDAToolkit_LIBRARY_DIR} ${CUDAToolkit_LIBRARY_ROOT}/lib)
  if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
    set(GNN_WITH_NCCL 1)
    target_sources(gnn_distributed PRIVATE ${distributed}/vendor/nccl.cpp)
    target_include_directories(gnn_distributed SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
    target_link_libraries(gnn_distributed PRIVATE gnn_imported::nccl CUDA::cudart_static)
  endif()
endif()
if(GNN_NCCL AND NOT GNN_NCCL STREQUAL "AUTO" AND NOT GNN_WITH_NCCL)
  message(FATAL_ERROR "GNN_NCCL is on, and it needs NCCL, CUDA and MPI")
endif()

target_compile_definitions(gnn_distributed PRIVATE
  GNN_WITH_MPI=${GNN_WITH_MPI} GNN_WITH_NCCL=${GNN_WITH_NCCL})
