# The tests are compiled once and linked twice: gnn-tests has the library as users get it, and
# gnn-emulated-tests has it on the emulated device.

find_package(GTest REQUIRED)

gnn_glob(test_sources *.cpp tests)
list(FILTER test_sources EXCLUDE REGEX "/tests/(emulator|fuzz)/([a-z]+/)?[^/]*$")
if(NOT GNN_BUILD_PROGRAMS)
  list(FILTER test_sources EXCLUDE REGEX "/tests/cli/[^/]*$")
endif()
if(NOT GNN_WITH_CUDA)
  list(FILTER test_sources EXCLUDE REGEX "/tests/gpu/[^/]*$")
elseif(NOT GNN_WITH_NCCL)
  list(FILTER test_sources EXCLUDE REGEX "/tests/gpu/nccl_test.cpp$")
endif()
add_library(gnn_test_objects OBJECT ${test_sources})
gnn_compile_options(gnn_test_objects)
gnn_unite_folders(gnn_test_objects)
gnn_precompile(gnn_test_objects gmock/gmock.h nlohmann/json.hpp random)
target_link_libraries(gnn_test_objects PUBLIC
  gnn::gnn GTest::gmock GTest::gtest hwy::hwy nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(gnn_test_objects PRIVATE GNN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# Their own code is not what takes the time, and optimising it would double the build.
target_compile_options(gnn_test_objects PRIVATE -O0)

# Tests run side by side, so a thread that waits must give up its core.
function(gnn_add_test name program filter)
  add_test(NAME ${name} COMMAND ${program} --gtest_filter=${filter} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 900
    ENVIRONMENT "GNN_OFFLINE=1;OMP_WAIT_POLICY=passive;${ARGN}")
endfunction()

function(gnn_add_test_in_parts name program filter)
  foreach(part RANGE 3)
    gnn_add_test(${name}-${part} ${program} ${filter}
      GTEST_TOTAL_SHARDS=4 GTEST_SHARD_INDEX=${part} ${ARGN})
  endforeach()
endfunction()

if(NOT GNN_CUDA STREQUAL "EMULATED")
  add_executable(gnn-tests)
  target_link_libraries(gnn-tests PRIVATE gnn_test_objects)
  # These train small models, which gain less from a second thread than from a second process.
  set(long "Slow*:Examples.*")
  gnn_add_test_in_parts(long gnn-tests ${long} OMP_NUM_THREADS=1)
  gnn_add_test(library gnn-tests "-${long}")
  foreach(simd avx2 sse4 baseline)
    gnn_add_test(kernels-${simd} gnn-tests "*/cpu_*:-Slow*" GNN_TEST_SIMD=${simd})
  endforeach()
endif()

if(GNN_WITH_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/emulator.cmake)
  gnn_glob(emulator_tests *.cpp tests/emulator/tests)
  add_executable(gnn-emulated-tests ${emulator_tests})
  gnn_emulator_options(gnn-emulated-tests)
  gnn_unite_folders(gnn-emulated-tests)
  target_compile_options(gnn-emulated-tests PRIVATE -O0)
  target_link_libraries(gnn-emulated-tests PRIVATE gnn_emulator gnn_test_objects)
  if(GNN_CUDA STREQUAL "EMULATED")
    gnn_add_test_in_parts(library gnn-emulated-tests "-Slow*")
  else()
    gnn_add_test_in_parts(emulated-gpu gnn-emulated-tests "*/cuda_*:Emulated*:-Slow*")
  endif()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/fuzz.cmake)
