gnn_unity_group(gnn-bench neighbors workloads/neighbors.cpp)
