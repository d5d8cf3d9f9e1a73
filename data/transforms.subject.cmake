gnn_unity_group(gnn_data_objects transforms
  src/transforms/transform.cpp)
