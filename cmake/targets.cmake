# The functions with which each folder's CMakeLists.txt declares what it builds.

# gnn_object_library(<name> [PUBLIC_HEADERS_ONLY] [UNOPTIMIZED] [USES <object library>...]
#                    [LINKS <library>...])
#
# It sees the public headers of those that it USES. When the tests are built, it is also linked with
# those alone, so a call into any other folder fails the build.
function(gnn_object_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "PUBLIC_HEADERS_ONLY;UNOPTIMIZED" "" "USES;LINKS")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL)
  target_include_directories(${name} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC ${arg_USES})
  gnn_link(${name} OpenMP::OpenMP_CXX fmt::fmt ${arg_LINKS})
  gnn_compile_options(${name})
  if(NOT arg_PUBLIC_HEADERS_ONLY)
    gnn_include_from_root(${name})
    # These share one precompiled header, and so need the same definitions.
    gnn_link(${name} hwy::hwy)
    target_compile_definitions(${name} PRIVATE
      HWY_DISABLED_TARGETS=HWY_SSSE3 GNN_VERSION="${PROJECT_VERSION}")
    if(arg_UNOPTIMIZED)
      target_compile_options(${name} PRIVATE -O0)
    elseif(arg_USES)
      target_precompile_headers(${name} REUSE_FROM gnn_tensor_objects)
    endif()
  endif()

  set(all_used ${arg_USES})
  foreach(used ${arg_USES})
    get_target_property(further ${used} GNN_USES)
    list(APPEND all_used ${further})
  endforeach()
  list(REMOVE_DUPLICATES all_used)
  set_target_properties(${name} PROPERTIES GNN_USES "${all_used}")
  # The emulated device's kernels are no part of the library.
  if(GNN_BUILD_TESTS AND NOT GNN_CUDA STREQUAL "EMULATED" AND NOT GNN_SANITIZE)
    add_library(${name}_link_check MODULE)
    target_link_libraries(${name}_link_check PRIVATE ${name} ${all_used})
    target_link_options(${name}_link_check PRIVATE LINKER:--no-undefined LINKER:--strip-all)
  endif()
endfunction()

# Links an object library, and so the library that holds it, with other projects' libraries.
function(gnn_link name)
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_property(TARGET ${name} APPEND PROPERTY GNN_LINKS ${ARGN})
endfunction()

# gnn_unity_group(<target> <group> <file>...)
#
# The files of one group are compiled as one, so that they share their templates. Their private names
# must differ.
function(gnn_unity_group target group)
  target_sources(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${GNN_UNITY_BUILD} UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${ARGN} PROPERTIES UNITY_GROUP ${group})
endfunction()

# Kernels for nvcc, and for the tests' emulated device.
function(gnn_cuda_kernels target)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  set_property(GLOBAL APPEND PROPERTY GNN_CUDA_KERNELS ${ARGN})
  if(GNN_REAL_CUDA)
    target_sources(${target} PRIVATE ${ARGN})
  endif()
endfunction()

function(gnn_program target library)
  add_executable(${target} ${ARGN})
  gnn_compile_options(${target})
  target_link_libraries(${target} PRIVATE ${library})
endfunction()
