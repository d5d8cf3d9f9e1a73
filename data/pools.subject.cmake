gnn_unity_group(gnn_data_objects dense_and_temporal
  src/cluster_pool.cpp
  src/loaders/dense_loader.cpp
  src/loaders/last_neighbors.cpp
  src/loaders/temporal_data.cpp)
