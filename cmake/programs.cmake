find_package(CLI11 REQUIRED)

function(gnn_program target)
  add_executable(${target} ${ARGN})
  gnn_compile_options(${target})
  target_link_libraries(${target} PRIVATE gnn::gnn)
endfunction()

add_library(gnn_recipes OBJECT ${PROJECT_SOURCE_DIR}/cli/models.cpp)
gnn_compile_options(gnn_recipes)
target_link_libraries(gnn_recipes PRIVATE gnn::gnn)

function(gnn_command target folder)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/cli/models.cpp$")
  gnn_program(${target} ${sources})
  target_link_libraries(${target} PRIVATE gnn_recipes CLI11::CLI11 nlohmann_json::nlohmann_json)
endfunction()

gnn_command(gnn_cli cli)
set_target_properties(gnn_cli PROPERTIES OUTPUT_NAME gnn)
gnn_precompile(gnn_cli nlohmann/json.hpp filesystem)
# CLI11 and JSON take long to optimise and no time to run.
target_compile_options(gnn_cli PRIVATE -O0)
set_source_files_properties(${PROJECT_SOURCE_DIR}/benchmarks/main.cpp PROPERTIES COMPILE_OPTIONS -O0)

gnn_command(gnn-bench benchmarks)
if(GNN_REAL_CUDA)
  target_sources(gnn-bench PRIVATE ${PROJECT_SOURCE_DIR}/benchmarks/vendor/cusparse_spmm.cpp)
  target_link_libraries(gnn-bench PRIVATE CUDA::cusparse)
endif()

gnn_glob(examples *.cpp examples)
foreach(example ${examples})
  get_filename_component(name ${example} NAME_WE)
  gnn_program(${name} ${example})
endforeach()
