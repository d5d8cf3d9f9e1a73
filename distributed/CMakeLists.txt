# What ranks say to each other. It calls neither MPI nor NCCL, and is part of gnn::core.
gnn_object_library(gnn_distributed_objects USES gnn_tensor_objects)
gnn_unity_group(gnn_distributed_objects distributed
  src/gradient_buckets.cpp
  src/job.cpp
  src/replicas.cpp
  src/sharded_rows.cpp)

if(GNN_CORE_ONLY)
  return()
endif()

# ProcessGroup, and all calls into MPI and NCCL. It is built without them too.
gnn_object_library(gnn_process_group_objects USES gnn_distributed_objects)
target_sources(gnn_process_group_objects PRIVATE src/process_group/process_group.cpp)
target_compile_definitions(gnn_process_group_objects PRIVATE
  GNN_WITH_MPI=${GNN_WITH_MPI} GNN_WITH_NCCL=${GNN_WITH_NCCL})
if(GNN_WITH_MPI)
  target_sources(gnn_process_group_objects PRIVATE src/process_group/vendor/mpi.cpp)
  target_compile_definitions(gnn_process_group_objects PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  gnn_link(gnn_process_group_objects PkgConfig::GNN_MPI)
endif()
if(GNN_WITH_NCCL)
  target_sources(gnn_process_group_objects PRIVATE src/process_group/vendor/nccl.cpp)
  target_include_directories(gnn_process_group_objects SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  gnn_link(gnn_process_group_objects gnn_imported::nccl ${GNN_CUDA_RUNTIME})
endif()
