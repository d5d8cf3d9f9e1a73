gnn_program(gnn-bench gnn::gnn main.cpp rates_cpu.cpp)
gnn_include_from_root(gnn-bench)
target_link_libraries(gnn-bench PRIVATE
  CLI11::CLI11 nlohmann_json::nlohmann_json hwy::hwy OpenMP::OpenMP_CXX)
# CLI11 takes long to optimise and no time to run.
set_source_files_properties(main.cpp PROPERTIES COMPILE_OPTIONS -O0)

gnn_unity_group(gnn-bench benchmarks
  layer_checks.cpp
  limit.cpp
  measure.cpp
  shaped_graph.cpp
  workloads/edge_network.cpp
  workloads/embedding.cpp
  workloads/hetero.cpp
  workloads/latency.cpp
  workloads/matmul.cpp
  workloads/ranks.cpp
  workloads/sampled_batches.cpp
  workloads/sampled_sage.cpp
  workloads/sampling.cpp
  workloads/spgrad.cpp
  workloads/spmm.cpp
  workloads/training.cpp
  workloads/training_work.cpp)

gnn_unity_group(gnn-bench atoms_and_parts
  workloads/forces.cpp
  workloads/neighbors.cpp
  workloads/partitioned.cpp)
if(GNN_REAL_CUDA)
  target_sources(gnn-bench PRIVATE vendor/cusparse_spmm.cpp vendor/gpu_rates.cpp)
  target_link_libraries(gnn-bench PRIVATE CUDA::cusparse ${GNN_CUDA_RUNTIME})
endif()
