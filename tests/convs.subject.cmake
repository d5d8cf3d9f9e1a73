gnn_unity_group(gnn_test_objects layers layers/layer_family.cpp)
