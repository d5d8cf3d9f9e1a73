find_package(fmt REQUIRED)

# What every target of ours is built with. None of it reaches a user's targets.
function(gnn_compile_options target)
  set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)
  # Loops with square roots and comparisons vectorise only without errno and traps. No result changes.
  set(math -fno-math-errno -fno-trapping-math)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF CUDA_STANDARD 20 POSITION_INDEPENDENT_CODE ON
    COMPILE_WARNING_AS_ERROR ${GNN_WERROR})
  target_compile_options(${target} PRIVATE
    "$<$<COMPILE_LANGUAGE:CXX>:${warnings};${math};-fno-semantic-interposition>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall>")
  # A parent project that names no build type would get kernels with no optimisation.
  target_compile_options(${target} PRIVATE "$<$<CONFIG:>:-O3>")
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE GNN_WITH_CUDA=${GNN_WITH_CUDA})
  target_link_libraries(${target} PRIVATE fmt::fmt)
  if(GNN_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${sanitizers}>")
    target_link_options(${target} PUBLIC ${sanitizers})
  endif()
endfunction()

# Lists the files that match `pattern` anywhere under the given folders.
function(gnn_glob result pattern)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  list(TRANSFORM ARGN APPEND /${pattern})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

# Parsing the standard library again for each small file would be half of the build.
function(gnn_precompile target)
  foreach(header algorithm cmath functional map memory mutex optional span string variant vector
                 fmt/format.h ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()

# Compiles the target's files of one folder as one, so that they share their templates. That takes a
# third of the time, and their private names must differ. Those that match the second argument stay
# apart.
function(gnn_unite_folders target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  if(ARGN)
    list(FILTER sources EXCLUDE REGEX ${ARGN})
  endif()
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()
