gnn_unity_group(gnn_data_objects parts
  src/parts/data_part.cpp
  src/parts/dist_neighbor_loader.cpp
  src/parts/part_sampler.cpp
  src/parts/row_cache.cpp)
