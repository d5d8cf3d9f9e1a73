gnn_unity_group(gnn-bench forces workloads/forces.cpp)
