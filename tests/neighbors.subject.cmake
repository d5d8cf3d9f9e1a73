gnn_unity_group(gnn_test_objects neighbors datasets/xyz_test.cpp sparse/neighbors_test.cpp)
