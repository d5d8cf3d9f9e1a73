gnn_object_library(gnn_train_objects
  USES gnn_layers_objects gnn_data_objects gnn_distributed_objects)
gnn_unity_group(gnn_train_objects train
  src/fit.cpp
  src/node_classification.cpp
  src/precision.cpp
  src/trainer.cpp
  src/capture/captured_graph.cpp
  src/capture/static_forward.cpp
  src/capture/static_step.cpp
  src/metrics/metrics.cpp
  src/metrics/ranking_metrics.cpp
  src/optimizers/custom_update.cpp
  src/optimizers/loss_scaler.cpp
  src/optimizers/optimizer.cpp
  src/optimizers/optimizer_step.cpp
  src/optimizers/parameter_table.cpp
  src/optimizers/rules.cpp
  src/optimizers/schedule.cpp)
gnn_unity_group(gnn_train_objects link_metrics
  src/metrics/link_metrics.cpp
  src/metrics/link_scores.cpp
  src/metrics/top_k.cpp)
target_sources(gnn_train_objects PRIVATE src/optimizers/step_cpu.cpp src/optimizers/update_cpu.cpp)
gnn_cuda_kernels(gnn_train_objects src/optimizers/step_cuda.cu src/optimizers/update_cuda.cu)

if(GNN_CORE_ONLY)
  return()
endif()

gnn_object_library(gnn_checkpoint_objects USES gnn_train_objects gnn_hdf5_objects)
gnn_unity_group(gnn_checkpoint_objects checkpoint
  src/checkpoint/checkpoint.cpp
  src/checkpoint/contents.cpp
  src/checkpoint/shards.cpp
  src/checkpoint/training_state.cpp)
