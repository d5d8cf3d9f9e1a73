# gnn::core         everything that computes, and PyTorch's weights; it needs no network library and no HDF5
# gnn::datasets     graph files and downloads
# gnn::checkpoints  saving and loading
# gnn::pipeline     from a dataset's columns to a model's inputs, and from its outputs to files
# gnn::gnn          all four, and gnn::distributed
#
# Files under a vendor/ folder call NVIDIA's libraries, for which the emulated device has stand-ins.

include(${CMAKE_CURRENT_LIST_DIR}/import_library.cmake)

# gnn-config.cmake.in looks again for those that are linked.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(hwy REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(CURL 7.85 REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
# CMake's own module for HDF5 needs a C compiler. The prefix keeps clear of a host's HDF5_ variables.
find_package(PkgConfig REQUIRED)
pkg_check_modules(GNN_HDF5 REQUIRED IMPORTED_TARGET GLOBAL hdf5>=1.10.7)
# libzip's CMake file names programs that Debian does not install.
pkg_check_modules(GNN_LIBZIP REQUIRED IMPORTED_TARGET GLOBAL libzip)
find_package(ZLIB REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(GNN_UTF8PROC REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
pkg_check_modules(GNN_PUGIXML REQUIRED IMPORTED_TARGET GLOBAL pugixml)
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h REQUIRED)
# Debian's CMake file for oneDNN asks for OpenCL, which its bf16 products do not need.
find_path(DNNL_INCLUDE_DIR dnnl.h REQUIRED)
gnn_import_library(dnnl REQUIRED)

function(gnn_add_library name)
  add_library(gnn_${name} STATIC ${ARGN})
  add_library(gnn::${name} ALIAS gnn_${name})
  set_target_properties(gnn_${name} PROPERTIES EXPORT_NAME ${name})
  # A host builds only the libraries that it links.
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT GNN_INSTALL)
    set_target_properties(gnn_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  gnn_compile_options(gnn_${name})
endfunction()

# A library of the sources in the given folders.
function(gnn_library name)
  gnn_add_library(${name})
  gnn_glob(sources *.cpp ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/(vendor|src/distributed)/[^/]*$")
  set(needs_hdf5 "/src/(hdf5|checkpoint)/[^/]*$")
  if(name STREQUAL "checkpoints")
    list(FILTER sources INCLUDE REGEX ${needs_hdf5})
  else()
    list(FILTER sources EXCLUDE REGEX ${needs_hdf5})
  endif()
  # Only datasets read tables, so the core needs no library for text.
  list(FILTER sources EXCLUDE REGEX "/io/src/table/[^/]*$")
  if(name STREQUAL "datasets")
    gnn_glob(table_sources *.cpp io/src/table)
    list(APPEND sources ${table_sources})
  endif()
  target_sources(gnn_${name} PRIVATE ${sources})
  # Highway includes a kernel's file again for each instruction set, Eigen needs its own flags, and
  # gnn-fuzz replaces the allocator.
  gnn_unite_folders(gnn_${name} "(_cpu|/tiles|/host_solvers|/allocator)\\.cpp$")
  foreach(folder ${ARGN})
    target_include_directories(gnn_${name} PUBLIC
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
  endforeach()
  target_link_libraries(gnn_${name} PRIVATE OpenMP::OpenMP_CXX)
endfunction()

set(core_folders gnn sparse layers data io train)
gnn_library(core ${core_folders})
target_compile_definitions(gnn_core PRIVATE
  GNN_VERSION="${PROJECT_VERSION}" HWY_DISABLED_TARGETS=HWY_SSSE3)
target_include_directories(gnn_core SYSTEM PRIVATE ${DNNL_INCLUDE_DIR} ${DLPACK_INCLUDE_DIR})
# So that <gnn/gnn.h> serves a program that links this alone.
target_include_directories(gnn_core INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/datasets/include>
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/pipeline/include>)
gnn_precompile(gnn_core)
# In a debug build, fmt's pragmas leave __OPTIMIZE__ defined, and Eigen's intrinsics then fail.
set_source_files_properties(${PROJECT_SOURCE_DIR}/gnn/src/linalg/host_solvers.cpp
  PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(gnn_core PRIVATE hwy::hwy gnn_imported::dnnl
  PkgConfig::GNN_LIBZIP ZLIB::ZLIB Threads::Threads
  $<BUILD_INTERFACE:Eigen3::Eigen> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

gnn_glob(GNN_KERNEL_SOURCES *_cuda.cu ${core_folders})
if(GNN_REAL_CUDA)
  gnn_glob(vendor_sources *.c[pu]* ${core_folders})
  list(FILTER vendor_sources INCLUDE REGEX "/vendor/[^/]*\\.(cpp|cu)$")
  list(FILTER vendor_sources EXCLUDE REGEX "/src/distributed/vendor/[^/]*$")
  target_sources(gnn_core PRIVATE ${GNN_KERNEL_SOURCES} ${vendor_sources})
  # The static runtime looks for the driver only when it is called.
  target_link_libraries(gnn_core PRIVATE CUDA::cudart_static CUDA::cublas CUDA::cublasLt)
endif()

gnn_library(datasets datasets)
gnn_precompile(gnn_datasets filesystem)
target_link_libraries(gnn_datasets PUBLIC gnn::core
  PRIVATE gnn::checkpoints CURL::libcurl OpenSSL::Crypto
  PkgConfig::GNN_PUGIXML PkgConfig::GNN_UTF8PROC)

gnn_library(pipeline pipeline)
target_link_libraries(gnn_pipeline PUBLIC gnn::datasets
  PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

gnn_library(checkpoints io train)
target_link_libraries(gnn_checkpoints PUBLIC gnn::core PRIVATE PkgConfig::GNN_HDF5 ZLIB::ZLIB)

add_library(gnn_all INTERFACE)
add_library(gnn::gnn ALIAS gnn_all)
set_target_properties(gnn_all PROPERTIES EXPORT_NAME gnn)
target_link_libraries(gnn_all INTERFACE gnn::pipeline gnn::checkpoints gnn::datasets gnn::core)
