gnn_unity_group(gnn-bench partitioned workloads/partitioned.cpp)
