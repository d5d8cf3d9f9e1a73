gnn_unity_group(gnn_datasets_objects xyz
  src/xyz/comment_line.cpp
  src/xyz/read_xyz.cpp
  src/xyz/write_xyz.cpp
  src/xyz/xyz_batch.cpp
  src/xyz/xyz_summary.cpp)
