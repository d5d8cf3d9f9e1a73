gnn_object_library(gnn_io_objects USES gnn_sparse_objects LINKS PkgConfig::GNN_LIBZIP ZLIB::ZLIB)
target_link_libraries(gnn_io_objects PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(gnn_io_objects SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
gnn_unity_group(gnn_io_objects io
  src/archive.cpp
  src/dlpack.cpp
  src/file.cpp
  src/input.cpp
  src/json.cpp
  src/npy.cpp
  src/npz.cpp
  src/safetensors.cpp
  src/state_dict.cpp
  src/state_prefixes.cpp
  src/stored_numbers.cpp
  src/pickle/pickle.cpp
  src/pickle/pickle_value.cpp
  src/pickle/pickled_matrix.cpp
  src/pickle/pickled_numpy.cpp
  src/pickle/torch_legacy.cpp
  src/pickle/torch_names.cpp
  src/pickle/torch_tensors.cpp
  src/pickle/torch_zip.cpp)

if(GNN_CORE_ONLY)
  return()
endif()

gnn_object_library(gnn_hdf5_objects USES gnn_io_objects LINKS PkgConfig::GNN_HDF5 ZLIB::ZLIB)
gnn_unity_group(gnn_hdf5_objects hdf5
  src/hdf5/library.cpp
  src/hdf5/read.cpp
  src/hdf5/streamed_tables.cpp
  src/hdf5/write.cpp)

gnn_object_library(gnn_table_objects USES gnn_io_objects LINKS PkgConfig::GNN_UTF8PROC)
gnn_unity_group(gnn_table_objects table
  src/table/dates.cpp
  src/table/fields.cpp
  src/table/lines.cpp
  src/table/rows.cpp
  src/table/separator.cpp
  src/table/table.cpp
  src/table/unicode.cpp)
