# The installed tree names no path of its own, and so can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# gnn::core and gnn::importer have exports of their own, which load where the others' dependencies are
# missing.
install(TARGETS gnn_core EXPORT gnn-core-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS gnn_importer EXPORT gnn-importer-targets)
foreach(folder ${GNN_PUBLIC_HEADERS} bindings/include)
  install(DIRECTORY ${folder}/ TYPE INCLUDE)
endforeach()
install(FILES LICENSE TYPE DOC RENAME copyright)

if(GNN_BUILD_PROGRAMS)
  # The loader seldom searches the CUDA Toolkit's folder by itself.
  set_target_properties(gnn_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ${GNN_REAL_CUDA})
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(gnn_cli PROPERTIES INSTALL_RPATH $ORIGIN/${libraries})
  endif()
  install(TARGETS gnn_cli)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/gnn)
install(EXPORT gnn-core-targets NAMESPACE gnn:: DESTINATION ${package_folder})
install(EXPORT gnn-importer-targets NAMESPACE gnn:: DESTINATION ${package_folder})
if(TARGET gnn_c)
  install(TARGETS gnn_c EXPORT gnn-c-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT gnn-c-targets NAMESPACE gnn:: DESTINATION ${package_folder})
endif()
if(NOT GNN_CORE_ONLY)
  install(TARGETS gnn_checkpoints gnn_datasets gnn_pipeline gnn_distributed gnn_all EXPORT gnn-targets)
  install(EXPORT gnn-targets NAMESPACE gnn:: DESTINATION ${package_folder})
endif()
configure_file(cmake/gnn-config.cmake.in package/gnn-config.cmake @ONLY)
write_basic_package_version_file(package/gnn-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/import_library.cmake ${PROJECT_BINARY_DIR}/package/gnn-config.cmake
  ${PROJECT_BINARY_DIR}/package/gnn-config-version.cmake DESTINATION ${package_folder})
