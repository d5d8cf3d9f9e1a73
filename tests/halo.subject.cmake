gnn_unity_group(gnn_test_objects partitioned_models
  ranks/every_layer_on_parts_test.cpp
  ranks/partitioned_models_test.cpp
  ranks/parts_test.cpp)
