# gnn-fuzz, which scripts/fuzz builds and runs. Only the parsers are compiled again, by Clang with
# libFuzzer's coverage. They come first on the link line, and the rest is the library as it is.

set(GNN_FUZZ_OPTIMISATION -O0 CACHE STRING "For gnn-fuzz: -O1 is slower to build and faster to run")

foreach(parsers gnn_io_objects gnn_table_objects gnn_datasets_objects)
  get_target_property(folder ${parsers} SOURCE_DIR)
  get_target_property(sources ${parsers} SOURCES)
  list(TRANSFORM sources PREPEND ${folder}/)
  list(APPEND fuzzed_sources ${sources})
endforeach()
list(FILTER fuzzed_sources EXCLUDE REGEX cut_with_metis)
# It shows ASan where a tensor ends.
list(APPEND fuzzed_sources ${PROJECT_SOURCE_DIR}/gnn/src/core/allocator.cpp)
list(TRANSFORM fuzzed_sources REPLACE "(.+)" "#include \"\\1\"\n")
string(CONCAT fuzzed_text ${fuzzed_sources})
file(CONFIGURE OUTPUT fuzzed_parsers.cc CONTENT "${fuzzed_text}")

get_target_property(sources gnn_importer_objects SOURCES)
list(FILTER sources INCLUDE REGEX "^src/(graph/|readers/|[a-z_]+.cpp)")
list(TRANSFORM sources REPLACE "(.+)" "#include \"importer/\\1\"\n")
string(CONCAT fuzzed_text ${sources})
file(CONFIGURE OUTPUT fuzzed_importer.cc CONTENT "${fuzzed_text}")

add_executable(gnn-fuzz EXCLUDE_FROM_ALL targets.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/fuzzed_importer.cc ${CMAKE_CURRENT_BINARY_DIR}/fuzzed_parsers.cc)
gnn_compile_options(gnn-fuzz)
gnn_include_from_root(gnn-fuzz)
set(with_clang ${CMAKE_CURRENT_SOURCE_DIR}/with-clang)
set_target_properties(gnn-fuzz PROPERTIES
  CXX_COMPILER_LAUNCHER ${with_clang} CXX_LINKER_LAUNCHER ${with_clang})
set(fuzzing -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(gnn-fuzz PRIVATE ${fuzzing} ${GNN_FUZZ_OPTIMISATION} -g1 -w)
target_compile_definitions(gnn-fuzz PRIVATE
  FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION _GLIBCXX_ASSERTIONS)
target_link_options(gnn-fuzz PRIVATE ${fuzzing})
target_link_libraries(gnn-fuzz PRIVATE gnn::gnn nlohmann_json::nlohmann_json)
