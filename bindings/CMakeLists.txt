# libgnn_c holds the static libraries, and exports the functions of c_api.h alone.
add_library(gnn_c SHARED)
add_library(gnn::c ALIAS gnn_c)
gnn_unity_group(gnn_c c_api src/c_api.cpp src/open_model.cpp)
gnn_compile_options(gnn_c)
gnn_include_from_root(gnn_c)
target_include_directories(gnn_c PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_definitions(gnn_c PRIVATE GNN_WITH_CHECKPOINTS=$<NOT:$<BOOL:${GNN_CORE_ONLY}>>)
target_link_libraries(gnn_c PRIVATE gnn::importer $<TARGET_NAME_IF_EXISTS:gnn_pipeline>)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/src/exports.map)
target_link_options(gnn_c PRIVATE LINKER:--version-script=${exports})
# A host that has only C enabled needs no C++ compiler.
set_target_properties(gnn_c PROPERTIES INTERFACE_COMPILE_FEATURES "" LINK_DEPENDS ${exports}
  EXPORT_NAME c INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ${GNN_REAL_CUDA}
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(NOT PROJECT_IS_TOP_LEVEL AND NOT GNN_INSTALL)
  set_target_properties(gnn_c PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

# A sanitized library cannot be loaded into a program that is not.
if(GNN_BUILD_PROGRAMS AND NOT GNN_CORE_ONLY AND NOT GNN_SANITIZE)
  add_subdirectory(lammps)
endif()
