# gnn_emulator holds the kernels as g++ compiles them, the library's vendor/ files, and the stand-ins
# that those call. Its objects come first on a link line, so the library's own CUDA objects are never
# pulled from its archive.

find_package(Boost REQUIRED CONFIG COMPONENTS context)

function(gnn_emulator_options target)
  gnn_compile_options(${target})
  gnn_include_from_root(${target})
  target_include_directories(${target} SYSTEM BEFORE PRIVATE headers)
  # Kernels read arrays as packs of elements, which nvcc allows.
  target_compile_options(${target} PRIVATE -O1 -fno-strict-aliasing)
endfunction()

add_library(gnn_emulator OBJECT
  blas.cpp
  cub.cpp
  driver.cpp
  nccl.cpp
  peers.cpp
  processor.cpp
  runtime.cpp
  warps.cpp
  ${PROJECT_SOURCE_DIR}/gnn/src/backend/vendor/cuda_runtime.cpp
  ${PROJECT_SOURCE_DIR}/gnn/src/backend/vendor/staging.cpp
  ${PROJECT_SOURCE_DIR}/gnn/src/ops/matmul/vendor/cublas.cpp
  ${PROJECT_SOURCE_DIR}/distributed/src/process_group/vendor/nccl.cpp)
# CMake gives a file one language, so each kernel file is included from a generated .cpp.
get_property(kernels GLOBAL PROPERTY GNN_CUDA_KERNELS)
foreach(kernel ${kernels})
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${kernel})
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT
    "#include \"tests/emulator/cuda_language.h\"\n\n#include \"${name}\"\n")
  target_sources(gnn_emulator PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
endforeach()
gnn_emulator_options(gnn_emulator)
gnn_precompile(gnn_emulator)
target_link_libraries(gnn_emulator PUBLIC gnn::gnn Boost::context ${CMAKE_DL_LIBS})
# Dense products are most of a step's arithmetic.
set_source_files_properties(blas.cpp PROPERTIES COMPILE_OPTIONS -O3 SKIP_PRECOMPILE_HEADERS ON)

add_executable(gnn-emulated-tests)
gnn_emulator_options(gnn-emulated-tests)
gnn_unity_group(gnn-emulated-tests emulator
  tests/kernels_test.cpp
  tests/machine_test.cpp
  tests/peers_test.cpp
  tests/rules_test.cpp
  tests/waits_test.cpp)
target_compile_options(gnn-emulated-tests PRIVATE -O0)
target_compile_definitions(gnn-emulated-tests PRIVATE GNN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(gnn-emulated-tests PRIVATE gnn_emulator gnn_test_objects)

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
  gnn_emulated_program(gnn-emulated-bench gnn-bench
    bench/counts.cpp
    bench/cusparse.cpp
    ${PROJECT_SOURCE_DIR}/benchmarks/vendor/cusparse_spmm.cpp
    ${PROJECT_SOURCE_DIR}/benchmarks/vendor/gpu_rates.cpp)
  add_test(NAME gpu-counts COMMAND ${PROJECT_SOURCE_DIR}/scripts/gpu-counts --check
    --bench $<TARGET_FILE:gnn-emulated-bench>)
  set_tests_properties(gpu-counts PROPERTIES TIMEOUT 900 ENVIRONMENT OMP_NUM_THREADS=1)
endif()
