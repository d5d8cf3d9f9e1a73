# LAMMPS's `pair_style gnn`: gnnplugin.so, which LAMMPS loads, and gnn_pair_style.so, which that loads
# in turn. They fit only the LAMMPS whose headers they were built with.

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

add_library(gnn_lammps MODULE plugin.cpp)
# LAMMPS's headers may bring a fmt of their own, so the library's code does not see them.
add_library(gnn_lammps_objects OBJECT EXCLUDE_FROM_ALL pair_gnn.cpp)
foreach(target gnn_lammps gnn_lammps_objects)
  gnn_compile_options(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_include_directories(${target} SYSTEM PRIVATE ${GNN_LAMMPS_HEADERS} ${MPI_CXX_INCLUDE_DIRS})
  target_compile_definitions(${target} PRIVATE MPICH_SKIP_MPICXX OMPI_SKIP_MPICXX)
endforeach()
target_link_libraries(gnn_lammps PRIVATE ${CMAKE_DL_LIBS})

add_library(gnn_pair_style MODULE)
gnn_unity_group(gnn_pair_style force_field force_field.cpp local_graph.cpp)
gnn_compile_options(gnn_pair_style)
gnn_include_from_root(gnn_pair_style)
target_link_libraries(gnn_pair_style PRIVATE gnn_lammps_objects gnn::pipeline)
add_dependencies(gnn_lammps gnn_pair_style)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/../src/exports.map)
target_link_options(gnn_pair_style PRIVATE LINKER:--version-script=${exports})
set_target_properties(gnn_pair_style PROPERTIES LINK_DEPENDS ${exports}
  INSTALL_RPATH $ORIGIN/.. INSTALL_RPATH_USE_LINK_PATH ${GNN_REAL_CUDA})
set_target_properties(gnn_lammps PROPERTIES OUTPUT_NAME gnnplugin)
set_target_properties(gnn_lammps gnn_pair_style PROPERTIES
  PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
if(GNN_INSTALL)
  # Only on request, as they fit one LAMMPS.
  include(GNUInstallDirs)
  install(TARGETS gnn_lammps gnn_pair_style DESTINATION ${CMAKE_INSTALL_LIBDIR}/gnn
    COMPONENT lammps EXCLUDE_FROM_ALL)
endif()
