# The tests are compiled once and linked twice: gnn-tests has the library as users get it, and
# gnn-emulated-tests has it on the emulated device.

find_package(GTest REQUIRED)

add_library(gnn_test_objects OBJECT)
gnn_unity_group(gnn_test_objects support
  support/checks.cpp
  support/devices.cpp
  support/main.cpp
  support/reference.cpp)

gnn_unity_group(gnn_test_objects gnn
  gnn/arithmetic_test.cpp
  gnn/autograd_test.cpp
  gnn/class_loss_test.cpp
  gnn/epilogue_test.cpp
  gnn/gradient_checker_test.cpp
  gnn/in_place_test.cpp
  gnn/linalg_test.cpp
  gnn/math_test.cpp
  gnn/matmul_test.cpp
  gnn/op_table.cpp
  gnn/op_table_test.cpp
  gnn/order_test.cpp
  gnn/precision_test.cpp
  gnn/profile_test.cpp
  gnn/random_test.cpp
  gnn/rearrange_test.cpp
  gnn/reduce_test.cpp
  gnn/statistics_test.cpp
  gnn/tensor_test.cpp)

gnn_unity_group(gnn_test_objects sparse
  sparse/attend_test.cpp
  sparse/edge_index_test.cpp
  sparse/gather_scatter_test.cpp
  sparse/graph_helpers_test.cpp
  sparse/groups_test.cpp
  sparse/make_edges_test.cpp
  sparse/products_test.cpp
  sparse/scatter_reductions_test.cpp
  sparse/sparse_matrix_test.cpp
  sparse/spmm_test.cpp)

gnn_unity_group(gnn_test_objects layers
  layers/attention_test.cpp
  layers/every_layer_test.cpp
  layers/expression_graph_test.cpp
  layers/gcn_conv_test.cpp
  layers/habits_test.cpp
  layers/layer_cases.cpp
  layers/link_accuracy_test.cpp
  layers/link_models_test.cpp
  layers/make_model_test.cpp
  layers/message_passing_test.cpp
  layers/own_module_test.cpp
  layers/pair_message_test.cpp
  layers/pool_and_norm_test.cpp
  layers/relations_test.cpp
  layers/standardize_test.cpp
  layers/typed_cases.cpp)

gnn_unity_group(gnn_test_objects data
  data/attributes_test.cpp
  data/batch_test.cpp
  data/data_test.cpp
  data/hetero_data_test.cpp
  data/link_split_test.cpp
  data/negative_pairs_test.cpp
  data/negative_sampling_test.cpp
  data/random_walk_test.cpp
  data/sampling_test.cpp
  data/typed_sampling_test.cpp)

gnn_unity_group(gnn_test_objects io
  io/hdf5_test.cpp
  io/pickle_test.cpp
  io/replace_file_test.cpp
  io/sharing_test.cpp
  io/tensor_files_test.cpp
  io/torch_checkpoints_test.cpp)

gnn_unity_group(gnn_test_objects datasets
  datasets/cells_test.cpp
  datasets/chinook_recommender_test.cpp
  datasets/column_roles_test.cpp
  datasets/edge_list_test.cpp
  datasets/formats_test.cpp
  datasets/generated_test.cpp
  datasets/graphml_test.cpp
  datasets/hdf5_limits_test.cpp
  datasets/hetero_graph_file_test.cpp
  datasets/limits_test.cpp
  datasets/planetoid_test.cpp
  datasets/public_data_test.cpp
  datasets/related_tables_test.cpp
  datasets/triples_test.cpp)

gnn_unity_group(gnn_test_objects ranks
  ranks/collectives_test.cpp
  ranks/shards_test.cpp
  ranks/threads_test.cpp
  ranks/training_test.cpp
  ranks/typed_graphs_test.cpp)

gnn_unity_group(gnn_test_objects train
  train/adam_test.cpp
  train/amp_levels_test.cpp
  train/capture_threads_test.cpp
  train/checkpoint_test.cpp
  train/custom_optimizer_test.cpp
  train/deep_models_test.cpp
  train/fit_test.cpp
  train/float64_test.cpp
  train/link_metrics_test.cpp
  train/memory_test.cpp
  train/pytorch_test.cpp
  train/row_sparse_test.cpp
  train/skipped_steps_test.cpp
  train/static_forward_test.cpp
  train/trainer_test.cpp)

gnn_unity_group(gnn_test_objects importer
  importer/imported_model_test.cpp
  importer/onnx_nodes_test.cpp
  importer/zoo_test.cpp)

gnn_unity_group(gnn_test_objects pipeline
  pipeline/feature_encoder_test.cpp
  pipeline/link_parts_test.cpp
  pipeline/predictor_test.cpp
  pipeline/typed_runs_test.cpp)

gnn_unity_group(gnn_test_objects layer_families
  layers/aggr_cases.cpp
  layers/conv_cases.cpp
  layers/layer_family.cpp
  layers/more_layers_test.cpp)

gnn_unity_group(gnn_test_objects partitions
  datasets/partition_test.cpp
  ranks/every_layer_on_parts_test.cpp
  ranks/part_runs_test.cpp
  ranks/partitioned_models_test.cpp
  ranks/parts_test.cpp)

gnn_unity_group(gnn_test_objects atoms
  datasets/xyz_test.cpp
  pipeline/atoms_runs_test.cpp
  potentials/basis_test.cpp
  potentials/potential_test.cpp
  sparse/neighbors_test.cpp)

gnn_unity_group(gnn_test_objects pooling_and_time
  layers/coarsening_test.cpp
  layers/model_cases.cpp
  layers/pooling_cases.cpp
  layers/temporal_test.cpp)

gnn_unity_group(gnn_test_objects transforms
  data/subgraph_loaders_test.cpp
  data/transforms_test.cpp
  layers/explainer_test.cpp
  sparse/laplacian_pe_test.cpp)

if(GNN_BUILD_PROGRAMS)
  gnn_unity_group(gnn_test_objects commands
    cli/explain_test.cpp
    cli/partition_test.cpp
    cli/pooling_examples_test.cpp
    cli/xyz_info_test.cpp)
  gnn_unity_group(gnn_test_objects cli
    cli/imported_test.cpp
    cli/links_test.cpp
    cli/mpirun_test.cpp
    cli/nothing_lost_test.cpp
    cli/own_files_test.cpp
    cli/programs_test.cpp
    cli/released_test.cpp
    cli/runs_test.cpp
    cli/tables_test.cpp
    cli/users_text_test.cpp)
endif()
if(GNN_WITH_CUDA)
  gnn_unity_group(gnn_test_objects gpu gpu/blas_test.cpp gpu/streams_test.cpp)
endif()
if(GNN_WITH_NCCL)
  gnn_unity_group(gnn_test_objects gpu gpu/nccl_test.cpp)
endif()

gnn_compile_options(gnn_test_objects)
gnn_include_from_root(gnn_test_objects)
gnn_precompile(gnn_test_objects gmock/gmock.h nlohmann/json.hpp random)
target_link_libraries(gnn_test_objects PUBLIC
  gnn::gnn GTest::gmock GTest::gtest hwy::hwy nlohmann_json::nlohmann_json Threads::Threads)
target_compile_definitions(gnn_test_objects PRIVATE
  GNN_SOURCE_DIR="${PROJECT_SOURCE_DIR}" GNN_WITH_ONNX=${GNN_WITH_ONNX})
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
    set_tests_properties(kernels-${simd} PROPERTIES SKIP_REGULAR_EXPRESSION "has nothing wider")
  endforeach()
endif()

if(GNN_BUILD_PROGRAMS AND NOT GNN_SANITIZE)
  add_test(NAME c-api COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/bindings/c_api_test.py
    $<TARGET_FILE:gnn_c> $<TARGET_FILE:gnn_cli>)
endif()

if(GNN_WITH_CUDA)
  add_subdirectory(emulator)
  if(GNN_CUDA STREQUAL "EMULATED")
    gnn_add_test_in_parts(library gnn-emulated-tests "-Slow*")
  else()
    gnn_add_test_in_parts(emulated-gpu gnn-emulated-tests "*/cuda_*:Emulated*:-Slow*")
  endif()
endif()

include(ranks/mpirun.cmake)

find_program(GNN_LAMMPS_PROGRAM lmp)
if(TARGET gnn_lammps AND GNN_LAMMPS_PROGRAM)
  add_test(NAME lammps COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/bindings/lammps_test.py
    ${GNN_LAMMPS_PROGRAM} $<TARGET_FILE:gnn_lammps> $<TARGET_FILE:gnn_cli> ${launch})
else()
  add_test(NAME lammps COMMAND ${CMAKE_COMMAND} -E echo "There is no LAMMPS, or no plugin for it")
  set_tests_properties(lammps PROPERTIES SKIP_REGULAR_EXPRESSION "no LAMMPS")
endif()

add_subdirectory(fuzz)
