gnn_unity_group(gnn_cli cli parts.cpp)
