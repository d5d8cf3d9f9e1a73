gnn_object_library(gnn_tensor_objects LINKS gnn_imported::dnnl Threads::Threads)
target_link_libraries(gnn_tensor_objects PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)
target_include_directories(gnn_tensor_objects SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
gnn_precompile(gnn_tensor_objects filesystem)

gnn_unity_group(gnn_tensor_objects base
  src/base/check.cpp
  src/base/config.cpp
  src/base/device.cpp
  src/base/dtype.cpp
  src/base/names.cpp
  src/base/shapes.cpp)

gnn_unity_group(gnn_tensor_objects core
  src/autograd/leaf_observer.cpp
  src/autograd/record.cpp
  src/backend/dispatch.cpp
  src/backend/grid.cpp
  src/backend/parallel.cpp
  src/backend/stream.cpp
  src/core/deferred.cpp
  src/core/derived_cache.cpp
  src/core/generator.cpp
  src/core/guards.cpp
  src/core/profiler.cpp
  src/core/require.cpp
  src/core/runtime.cpp
  src/core/storage.cpp
  src/core/tensor.cpp)

gnn_unity_group(gnn_tensor_objects ops
  src/ops/factories.cpp
  src/ops/print.cpp
  src/ops/elementwise/activations.cpp
  src/ops/elementwise/arithmetic.cpp
  src/ops/elementwise/in_place.cpp
  src/ops/elementwise/map.cpp
  src/ops/elementwise/math.cpp
  src/ops/epilogue/epilogue.cpp
  src/ops/layout/copy.cpp
  src/ops/layout/join.cpp
  src/ops/layout/rearrange.cpp
  src/ops/layout/shift.cpp
  src/ops/layout/views.cpp
  src/ops/loss/class_loss.cpp
  src/ops/loss/elementwise_loss.cpp
  src/ops/matmul/bf16_product.cpp
  src/ops/matmul/einsum.cpp
  src/ops/matmul/matmul.cpp
  src/ops/random/random.cpp
  src/ops/reduce/grid_scratch.cpp
  src/ops/reduce/reduce.cpp
  src/ops/reduce/softmax.cpp
  src/ops/reduce/statistics.cpp)

gnn_unity_group(gnn_tensor_objects indexing
  src/indexing/count.cpp
  src/indexing/gather.cpp
  src/indexing/groups.cpp
  src/indexing/index_check.cpp
  src/indexing/put.cpp
  src/indexing/sampling.cpp
  src/indexing/sort.cpp
  src/indexing/sum_rows.cpp
  src/linalg/distance_losses.cpp
  src/linalg/geometry.cpp
  src/linalg/inverses.cpp
  src/linalg/kron.cpp
  src/linalg/matrix_batch.cpp
  src/linalg/norm.cpp
  src/linalg/spectra.cpp)

gnn_unity_group(gnn_tensor_objects parts
  src/autograd/on_parts.cpp
  src/core/part.cpp
  src/indexing/part_rows.cpp
  src/ops/random/drop_rows.cpp
  src/ranks/exchange.cpp
  src/ranks/parts.cpp
  src/ranks/requests.cpp
  src/ranks/row_route.cpp
  src/ranks/row_set.cpp
  src/ranks/rows_in.cpp)

gnn_unity_group(gnn_tensor_objects nn
  src/backprop/composed_gradient.cpp
  src/backprop/engine.cpp
  src/nn/init.cpp
  src/nn/module.cpp
  src/nn/parameter.cpp
  src/nn/parameter_rows.cpp
  src/nn/parameter_state.cpp
  src/nn/row_store.cpp
  src/nn/state_dict.cpp
  src/nn/state_names.cpp
  src/ranks/ranks.cpp)

# CPU kernels stay out of the groups, since Highway includes a file again for each instruction set.
target_sources(gnn_tensor_objects PRIVATE
  src/backend/tiles.cpp
  src/indexing/gather_cpu.cpp
  src/indexing/index_cpu.cpp
  src/indexing/put_rows_cpu.cpp
  src/indexing/sort_cpu.cpp
  src/indexing/spmm_cpu.cpp
  src/indexing/spmm_double_cpu.cpp
  src/linalg/distance_cpu.cpp
  src/ops/elementwise/map_cpu.cpp
  src/ops/epilogue/epilogue_cpu.cpp
  src/ops/layout/join_cpu.cpp
  src/ops/loss/class_loss_cpu.cpp
  src/ops/matmul/gemm_block_cpu.cpp
  src/ops/matmul/matmul_cpu.cpp
  src/ops/matmul/matmul_double_cpu.cpp
  src/ops/matmul/transpose_cpu.cpp
  src/ops/random/random_cpu.cpp
  src/ops/reduce/reduce_cpu.cpp
  src/ops/reduce/softmax_cpu.cpp)

# gnn-fuzz replaces this one.
target_sources(gnn_tensor_objects PRIVATE src/core/allocator.cpp)
# In a debug build, fmt's pragmas leave __OPTIMIZE__ defined, and Eigen's intrinsics then fail.
target_sources(gnn_tensor_objects PRIVATE src/linalg/host_solvers.cpp)
set_source_files_properties(src/linalg/host_solvers.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

gnn_cuda_kernels(gnn_tensor_objects
  src/backend/probe_cuda.cu
  src/indexing/gather_cuda.cu
  src/indexing/index_cuda.cu
  src/indexing/put_rows_cuda.cu
  src/indexing/spmm_cuda.cu
  src/linalg/distance_cuda.cu
  src/ops/elementwise/map_cuda.cu
  src/ops/epilogue/epilogue_cuda.cu
  src/ops/layout/join_cuda.cu
  src/ops/loss/class_loss_cuda.cu
  src/ops/matmul/blas_epilogue_cuda.cu
  src/ops/matmul/matmul_cuda.cu
  src/ops/random/drop_rows_cuda.cu
  src/ops/random/random_cuda.cu
  src/ops/reduce/reduce_cuda.cu
  src/ops/reduce/softmax_cuda.cu)

# These call NVIDIA's libraries, for which the emulated device has stand-ins.
if(GNN_REAL_CUDA)
  target_sources(gnn_tensor_objects PRIVATE
    src/backend/vendor/cuda_runtime.cpp
    src/backend/vendor/staging.cpp
    src/indexing/vendor/index_cub.cu
    src/ops/matmul/vendor/cublas.cpp)
  gnn_link(gnn_tensor_objects ${GNN_CUDA_RUNTIME} CUDA::cublas CUDA::cublasLt)
endif()
