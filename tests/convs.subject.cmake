gnn_unity_group(gnn_test_objects layers layers/layer_family.cpp)
gnn_unity_group(gnn_test_objects more_layers
  layers/aggr_cases.cpp
  layers/conv_cases.cpp
  layers/more_layers_test.cpp)
