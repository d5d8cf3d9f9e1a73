gnn_object_library(gnn_data_objects USES gnn_sparse_objects)

gnn_unity_group(gnn_data_objects data
  src/batch.cpp
  src/data.cpp
  src/fields.cpp
  src/transforms.cpp
  src/loaders/data_loader.cpp
  src/loaders/layerwise.cpp
  src/loaders/loader.cpp
  src/loaders/negative_pairs.cpp
  src/loaders/neighbor_loader.cpp
  src/loaders/sampled_batch.cpp
  src/loaders/sampler.cpp)

target_sources(gnn_data_objects PRIVATE src/loaders/sampler_cpu.cpp)
gnn_cuda_kernels(gnn_data_objects src/loaders/sampler_cuda.cu)
