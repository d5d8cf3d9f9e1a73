gnn_object_library(gnn_datasets_objects
  USES gnn_data_objects gnn_hdf5_objects gnn_table_objects
  LINKS CURL::libcurl OpenSSL::Crypto PkgConfig::GNN_PUGIXML)
target_link_libraries(gnn_datasets_objects PRIVATE nlohmann_json::nlohmann_json)

gnn_unity_group(gnn_datasets_objects datasets
  src/adjacency.cpp
  src/consistency.cpp
  src/graph_parts.cpp
  src/labels.cpp
  src/plain_graph.cpp
  src/read_dataset.cpp
  src/split.cpp
  src/summary.cpp
  src/generated/ba_shapes.cpp
  src/generated/citation_graph.cpp
  src/generated/power_law_graph.cpp
  src/planetoid/dataset_store.cpp
  src/planetoid/download.cpp
  src/planetoid/planetoid.cpp
  src/planetoid/planetoid_files.cpp
  src/planetoid/planetoid_join.cpp)

gnn_unity_group(gnn_datasets_objects formats
  src/formats/edge_list.cpp
  src/formats/graph_file.cpp
  src/formats/graphml.cpp
  src/formats/matrix_market.cpp
  src/formats/named_arrays.cpp
  src/formats/number_files.cpp
  src/formats/numpy.cpp
  src/formats/ogb.cpp
  src/formats/other_formats.cpp
  src/formats/stored_columns.cpp
  src/formats/tu.cpp)

gnn_unity_group(gnn_datasets_objects tables
  src/tables/column_names.cpp
  src/tables/columns.cpp
  src/tables/edge_roles.cpp
  src/tables/headers.cpp
  src/tables/label_column.cpp
  src/tables/names_in_file.cpp
  src/tables/node_roles.cpp
  src/tables/node_table.cpp
  src/tables/read_column.cpp
  src/tables/roles.cpp
  src/tables/table_columns.cpp
  src/tables/table_graph.cpp
  src/tables/text_table.cpp)

gnn_unity_group(gnn_datasets_objects related
  src/formats/triples.cpp
  src/related/folder.cpp
  src/related/folder_files.cpp
  src/related/folder_schema.cpp
  src/related/foreign_keys.cpp
  src/related/join_tables.cpp
  src/related/key_names.cpp
  src/related/label.cpp
  src/related/primary_keys.cpp
  src/related/read_related_tables.cpp)

gnn_unity_group(gnn_datasets_objects typed_datasets
  src/formats/hetero_graph_file.cpp
  src/related/related_tables.cpp)

gnn_unity_group(gnn_datasets_objects xyz
  src/xyz/comment_line.cpp
  src/xyz/read_xyz.cpp
  src/xyz/write_xyz.cpp
  src/xyz/xyz_batch.cpp
  src/xyz/xyz_summary.cpp)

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
