gnn_unity_group(gnn_run_objects explain
  src/explain/columns.cpp
  src/explain/explain_node.cpp
  src/explain/neighborhood.cpp
  src/explain/page.cpp)
