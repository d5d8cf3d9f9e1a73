gnn_unity_group(gnn_test_objects neighbors datasets/xyz_test.cpp sparse/neighbors_test.cpp)
if(GNN_BUILD_PROGRAMS)
  gnn_unity_group(gnn_test_objects neighbors cli/xyz_info_test.cpp)
endif()
