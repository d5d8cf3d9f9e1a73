# gnnplugin.so, LAMMPS's `pair_style gnn`. It fits only the LAMMPS whose headers it was built with.

set(GNN_LAMMPS AUTO CACHE STRING "AUTO (if LAMMPS's headers are found), ON or OFF")
if(NOT GNN_LAMMPS)
  return()
endif()
find_path(GNN_LAMMPS_HEADERS pair.h PATH_SUFFIXES lammps DOC "The folder of LAMMPS's pair.h")
find_package(MPI QUIET COMPONENTS CXX)
if(NOT GNN_LAMMPS_HEADERS OR NOT MPI_CXX_FOUND)
  if(NOT GNN_LAMMPS STREQUAL "AUTO")
    message(FATAL_ERROR "GNN_LAMMPS needs the headers of LAMMPS and of MPI: install liblammps-dev, "
      "or set GNN_LAMMPS_HEADERS")
  endif()
  return()
endif()

# LAMMPS's headers may bring a fmt of their own, so the library's code does not see them.
add_library(gnn_lammps_style OBJECT EXCLUDE_FROM_ALL)
gnn_unity_group(gnn_lammps_style pair_style pair_gnn.cpp plugin.cpp)
gnn_compile_options(gnn_lammps_style)
target_include_directories(gnn_lammps_style PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(gnn_lammps_style SYSTEM PRIVATE ${GNN_LAMMPS_HEADERS} ${MPI_CXX_INCLUDE_DIRS})
target_compile_definitions(gnn_lammps_style PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)

add_library(gnn_lammps MODULE)
gnn_unity_group(gnn_lammps force_field force_field.cpp local_graph.cpp)
gnn_compile_options(gnn_lammps)
gnn_include_from_root(gnn_lammps)
target_link_libraries(gnn_lammps PRIVATE gnn_lammps_style gnn::pipeline ${CMAKE_DL_LIBS})
# The programs that LAMMPS starts inherit LD_PRELOAD, and so must find LAMMPS's symbols too.
find_library(GNN_LAMMPS_LIBRARY lammps PATHS ${GNN_LAMMPS_HEADERS}/../.. NO_DEFAULT_PATH
  PATH_SUFFIXES lib/${CMAKE_LIBRARY_ARCHITECTURE} lib lib64 DOC "liblammps.so, for LD_PRELOAD")
if(GNN_LAMMPS_LIBRARY MATCHES "\\.so")
  target_link_libraries(gnn_lammps PRIVATE ${GNN_LAMMPS_LIBRARY})
endif()
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(gnn_lammps PRIVATE LINKER:--version-script=${exports})
set_target_properties(gnn_lammps PROPERTIES PREFIX "" OUTPUT_NAME gnnplugin LINK_DEPENDS ${exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  INSTALL_RPATH $ORIGIN/.. INSTALL_RPATH_USE_LINK_PATH ${GNN_REAL_CUDA})
if(GNN_INSTALL)
  # Only on request, so that a package of gnn does not depend on LAMMPS.
  include(GNUInstallDirs)
  install(TARGETS gnn_lammps DESTINATION ${CMAKE_INSTALL_LIBDIR}/gnn COMPONENT lammps EXCLUDE_FROM_ALL)
endif()
