gnn_object_library(gnn_sparse_objects USES gnn_tensor_objects)

gnn_unity_group(gnn_sparse_objects sparse
  src/attention/attend.cpp
  src/expression/expression.cpp
  src/expression/expression_run.cpp
  src/expression/pair_sum.cpp
  src/graph/coalesce.cpp
  src/graph/degree.cpp
  src/graph/dropout_edge.cpp
  src/graph/laplacian.cpp
  src/graph/relations.cpp
  src/graph/self_loops.cpp
  src/graph/subgraph.cpp
  src/graph/undirected.cpp
  src/matmul/products.cpp
  src/matmul/sddmm.cpp
  src/matmul/segment_matmul.cpp
  src/matmul/spgemm.cpp
  src/matmul/spmm.cpp
  src/neighbors/kd_tree.cpp
  src/neighbors/nearest.cpp
  src/scatter/reduce.cpp
  src/scatter/reduced_bias.cpp
  src/scatter/row_statistics.cpp
  src/scatter/scatter.cpp
  src/scatter/segment.cpp
  src/structure/buffer_parts.cpp
  src/structure/edge_index.cpp
  src/structure/features.cpp
  src/structure/matrix_ops.cpp
  src/structure/pattern.cpp
  src/structure/ranges.cpp
  src/structure/sparse_matrix.cpp)

gnn_unity_group(gnn_sparse_objects random_pairs
  src/sampling/negative_pairs.cpp
  src/sampling/negative_sampling.cpp
  src/sampling/random_walk.cpp)

gnn_unity_group(gnn_sparse_objects tiles
  src/tiles/derivative.cpp
  src/tiles/evaluate.cpp
  src/tiles/graph.cpp
  src/tiles/graph_text.cpp
  src/tiles/run_tiles.cpp
  src/tiles/schedule.cpp
  src/tiles/tile_ends_cpu.cpp)

target_sources(gnn_sparse_objects PRIVATE
  src/attention/edge_softmax_cpu.cpp
  src/attention/node_scores_cpu.cpp
  src/expression/expression_cpu.cpp
  src/expression/expression_double_cpu.cpp
  src/expression/pair_sum_cpu.cpp
  src/matmul/sddmm_cpu.cpp
  src/matmul/spgemm_cpu.cpp
  src/neighbors/nearest_cpu.cpp
  src/sampling/sampling_cpu.cpp
  src/scatter/integer_scatter_cpu.cpp
  src/scatter/reduced_bias_cpu.cpp
  src/tiles/tile_cpu.cpp
  src/tiles/tile_product_cpu.cpp)

gnn_cuda_kernels(gnn_sparse_objects
  src/attention/edge_softmax_cuda.cu
  src/attention/node_scores_cuda.cu
  src/expression/expression_cuda.cu
  src/matmul/sddmm_cuda.cu
  src/matmul/spgemm_cuda.cu
  src/neighbors/nearest_cuda.cu
  src/sampling/sampling_cuda.cu
  src/scatter/integer_scatter_cuda.cu
  src/scatter/reduced_bias_cuda.cu
  src/tiles/tile_cuda.cu)

gnn_unity_group(gnn_sparse_objects partitioned
  src/partition/divided_graph.cpp
  src/partition/loops.cpp
  src/partition/partitioned_graph.cpp
  src/partition/reversed.cpp
  src/partition/scatter.cpp)

gnn_unity_group(gnn_sparse_objects neighbors
  src/neighbors/cell_list.cpp
  src/neighbors/edge_vectors.cpp
  src/neighbors/fps.cpp
  src/neighbors/images.cpp
  src/neighbors/kd_tree.cpp
  src/neighbors/lattice.cpp
  src/neighbors/nearest.cpp
  src/neighbors/nearest_images.cpp
  src/neighbors/neighbor_list.cpp
  src/neighbors/point_sets.cpp
  src/neighbors/select_nearest.cpp)

target_sources(gnn_sparse_objects PRIVATE src/neighbors/cell_cpu.cpp)

gnn_unity_group(gnn_sparse_objects coarsening
  src/graph/clusters.cpp
  src/graph/graclus.cpp
  src/graph/to_dense.cpp
  src/graph/voxel_grid.cpp
  src/scatter/assign_rows.cpp
  src/scatter/assign_rows_cpu.cpp)
target_sources(gnn_sparse_objects PRIVATE src/matmul/spgemm_rows.cpp)
gnn_cuda_kernels(gnn_sparse_objects src/scatter/assign_rows_cuda.cu)

gnn_unity_group(gnn_sparse_objects components
  src/graph/components.cpp
  src/graph/laplacian_pe.cpp)

# Spectra and Eigen reach this file alone. See gnn/CMakeLists.txt on the precompiled header.
get_target_property(eigen_include_dir Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
target_sources(gnn_sparse_objects PRIVATE src/graph/lanczos.cpp)
set_source_files_properties(src/graph/lanczos.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-isystem${eigen_include_dir};-idirafter${SPECTRA_INCLUDE_DIR}")
