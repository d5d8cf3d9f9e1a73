gnn_unity_group(gnn_cli cli xyz_info.cpp)
