gnn_unity_group(gnn_sparse_objects coarsening
  src/graph/to_dense.cpp)
