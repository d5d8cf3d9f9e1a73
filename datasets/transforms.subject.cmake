gnn_unity_group(gnn_datasets_objects motifs src/generated/ba_shapes.cpp)
