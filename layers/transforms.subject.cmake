gnn_unity_group(gnn_layers_objects explainers
  src/explain/algorithms.cpp
  src/explain/explainer.cpp
  src/message/edge_mask.cpp)
