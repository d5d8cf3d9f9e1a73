gnn_unity_group(gnn_test_objects pooling_and_time
  layers/coarsening_test.cpp
  layers/model_cases.cpp
  layers/pooling_cases.cpp
  layers/temporal_test.cpp)
if(GNN_BUILD_PROGRAMS)
  gnn_unity_group(gnn_test_objects pooling_and_time cli/pooling_examples_test.cpp)
endif()
