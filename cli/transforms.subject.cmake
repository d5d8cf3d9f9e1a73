gnn_unity_group(gnn_cli cli explain.cpp)
