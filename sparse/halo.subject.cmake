gnn_unity_group(gnn_sparse_objects partitioned
  src/partition/divided_graph.cpp
  src/partition/loops.cpp
  src/partition/partitioned_graph.cpp
  src/partition/reversed.cpp
  src/partition/scatter.cpp)
