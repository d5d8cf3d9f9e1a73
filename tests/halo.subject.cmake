gnn_unity_group(gnn_test_objects partitioned_models
  ranks/partitioned_models_test.cpp
  ranks/parts_test.cpp)
