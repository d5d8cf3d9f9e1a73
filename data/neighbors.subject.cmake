gnn_unity_group(gnn_data_objects elements src/elements.cpp)
