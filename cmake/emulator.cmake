# gnn_emulator holds the kernels as g++ compiles them, the library's vendor/ files, and the stand-ins
# that those call. Its objects come first on a link line, so the library's own CUDA objects are never
# pulled from its archive.

find_package(Boost REQUIRED CONFIG COMPONENTS context)
set(emulator ${PROJECT_SOURCE_DIR}/tests/emulator)

function(gnn_emulator_options target)
  gnn_compile_options(${target})
  target_include_directories(${target} SYSTEM BEFORE PRIVATE ${emulator}/headers)
  # Kernels read arrays as packs of elements, which nvcc allows.
  target_compile_options(${target} PRIVATE -O1 -fno-strict-aliasing)
endfunction()

file(GLOB emulator_sources CONFIGURE_DEPENDS ${emulator}/*.cpp
  ${PROJECT_SOURCE_DIR}/gnn/src/*/vendor/*.cpp ${PROJECT_SOURCE_DIR}/train/src/*/vendor/nccl.cpp)
# CMake gives a file one language, so each kernel file is included from a generated .cpp.
foreach(kernel ${GNN_KERNEL_SOURCES})
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${kernel})
  file(CONFIGURE OUTPUT emulated/${name}.cpp CONTENT
    "#include \"tests/emulator/cuda_language.h\"\n\n#include \"${name}\"\n")
  list(APPEND emulator_sources ${PROJECT_BINARY_DIR}/emulated/${name}.cpp)
endforeach()
add_library(gnn_emulator OBJECT ${emulator_sources})
gnn_emulator_options(gnn_emulator)
gnn_precompile(gnn_emulator)
target_link_libraries(gnn_emulator PUBLIC gnn::gnn Boost::context ${CMAKE_DL_LIBS})
# Dense products are most of a step's arithmetic.
set_source_files_properties(${emulator}/blas.cpp PROPERTIES
  COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)

# Links a program's objects a second time, but for those that call NVIDIA's libraries.
function(gnn_emulated_program name program)
  add_executable(${name} "$<FILTER:$<TARGET_OBJECTS:${program}>,EXCLUDE,/vendor/[^/]*$>" ${ARGN})
  gnn_emulator_options(${name})
  get_target_property(libraries ${program} LINK_LIBRARIES)
  list(FILTER libraries EXCLUDE REGEX "^CUDA::")
  target_link_libraries(${name} PRIVATE gnn_emulator ${libraries})
endfunction()

if(GNN_BUILD_PROGRAMS)
  gnn_emulated_program(gnn-emulated gnn_cli)
  file(GLOB bench_sources CONFIGURE_DEPENDS
    ${emulator}/bench/*.cpp ${PROJECT_SOURCE_DIR}/benchmarks/vendor/*.cpp)
  gnn_emulated_program(gnn-emulated-bench gnn-bench ${bench_sources})
  add_test(NAME gpu-counts COMMAND ${PROJECT_SOURCE_DIR}/scripts/gpu-counts --check
    --bench $<TARGET_FILE:gnn-emulated-bench>)
  set_tests_properties(gpu-counts PROPERTIES TIMEOUT 900 ENVIRONMENT OMP_NUM_THREADS=1)
endif()
