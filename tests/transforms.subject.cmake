gnn_unity_group(gnn_test_objects transforms
  data/subgraph_loaders_test.cpp
  data/transforms_test.cpp
  layers/explainer_test.cpp
  sparse/laplacian_pe_test.cpp)
if(GNN_BUILD_PROGRAMS)
  gnn_unity_group(gnn_test_objects transforms cli/explain_test.cpp)
endif()
