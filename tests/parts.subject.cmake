gnn_unity_group(gnn_test_objects parts datasets/partition_test.cpp ranks/part_runs_test.cpp)
if(GNN_BUILD_PROGRAMS)
  gnn_unity_group(gnn_test_objects parts cli/partition_test.cpp)
endif()
