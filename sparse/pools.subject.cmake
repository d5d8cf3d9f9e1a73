gnn_unity_group(gnn_sparse_objects coarsening
  src/graph/clusters.cpp
  src/graph/graclus.cpp
  src/graph/to_dense.cpp
  src/graph/voxel_grid.cpp
  src/scatter/assign_rows.cpp
  src/scatter/assign_rows_cpu.cpp)
target_sources(gnn_sparse_objects PRIVATE src/matmul/spgemm_rows.cpp)
gnn_cuda_kernels(gnn_sparse_objects src/scatter/assign_rows_cuda.cu)
