gnn_unity_group(gnn_layers_objects explainers
  src/message/edge_mask.cpp)
