gnn_unity_group(gnn_datasets_objects partition
  src/partition/array_stream.cpp
  src/partition/cluster.cpp
  src/partition/part_files.cpp
  src/partition/part_rows.cpp
  src/partition/partition_nodes.cpp
  src/partition/read_parts.cpp
  src/partition/spill.cpp
  src/partition/stream_parts.cpp
  src/partition/streamed_cut.cpp
  src/partition/write_parts.cpp)

# All calls into METIS. It is built without it too.
target_sources(gnn_datasets_objects PRIVATE src/partition/cut_with_metis.cpp)
set_source_files_properties(src/partition/cut_with_metis.cpp PROPERTIES
  COMPILE_DEFINITIONS GNN_WITH_METIS=${GNN_WITH_METIS} SKIP_PRECOMPILE_HEADERS ON)
if(GNN_WITH_METIS)
  target_include_directories(gnn_datasets_objects SYSTEM PRIVATE ${METIS_INCLUDE_DIR})
  gnn_link(gnn_datasets_objects gnn_imported::metis)
endif()
