gnn_unity_group(gnn_data_objects transforms
  src/loaders/subgraph_loaders.cpp
  src/transforms/features.cpp
  src/transforms/gdc.cpp
  src/transforms/geometry.cpp
  src/transforms/parts.cpp
  src/transforms/random_node_split.cpp
  src/transforms/structure.cpp
  src/transforms/transform.cpp)
