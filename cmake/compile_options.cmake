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
  if(GNN_SANITIZE)
    set(sanitizers -fsanitize=address,undefined -fno-sanitize-recover=all)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${sanitizers}>")
    target_link_options(${target} PUBLIC ${sanitizers})
  endif()
endfunction()

# Lets a target include headers that are not public by their path from the root, and use fmt.
function(gnn_include_from_root target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE GNN_WITH_CUDA=${GNN_WITH_CUDA})
  target_link_libraries(${target} PRIVATE fmt::fmt)
endfunction()

# Parsing the standard library again for each small file would be half of the build.
function(gnn_precompile target)
  foreach(header algorithm cmath functional map memory mutex optional span string variant vector
                 fmt/format.h ${ARGN})
    target_precompile_headers(${target} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:<${header}$<ANGLE-R>>")
  endforeach()
endfunction()
