gnn_unity_group(gnn_sparse_objects components
  src/graph/components.cpp
  src/graph/laplacian_pe.cpp)

# Spectra and Eigen reach this file alone. See gnn/CMakeLists.txt on the precompiled header.
find_path(GNN_SPECTRA_INCLUDE_DIR Spectra/SymEigsSolver.h REQUIRED)
get_target_property(eigen_include_dir Eigen3::Eigen INTERFACE_INCLUDE_DIRECTORIES)
target_sources(gnn_sparse_objects PRIVATE src/graph/lanczos.cpp)
set_source_files_properties(src/graph/lanczos.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON
  COMPILE_OPTIONS "-isystem${eigen_include_dir};-idirafter${GNN_SPECTRA_INCLUDE_DIR}")
