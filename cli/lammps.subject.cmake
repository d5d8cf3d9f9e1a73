gnn_unity_group(gnn_cli cli potential_info.cpp)
