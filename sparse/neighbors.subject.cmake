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
