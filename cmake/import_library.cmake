# Defines gnn_imported::<name> for a library that has no usable CMake or pkg-config file. An export
# then names that target, and no path of the machine that built it. Other arguments go to find_library.
function(gnn_import_library name)
  string(TOUPPER ${name}_LIBRARY path)
  find_library(${path} ${name} ${ARGN})
  if(${path} AND NOT TARGET gnn_imported::${name})
    add_library(gnn_imported::${name} UNKNOWN IMPORTED)
    set_target_properties(gnn_imported::${name} PROPERTIES IMPORTED_LOCATION ${${path}})
  endif()
endfunction()
