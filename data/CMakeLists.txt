gnn_object_library(gnn_data_objects USES gnn_sparse_objects)

gnn_unity_group(gnn_data_objects data
  src/batch.cpp
  src/data.cpp
  src/fields.cpp
  src/transforms.cpp
  src/loaders/data_loader.cpp
  src/loaders/layerwise.cpp
  src/loaders/loader.cpp)

gnn_unity_group(gnn_data_objects sampling
  src/loaders/neighbor_loader.cpp
  src/loaders/sampled_batch.cpp
  src/loaders/sampled_graph.cpp
  src/loaders/sampler.cpp
  src/loaders/sampling_plan.cpp)

gnn_unity_group(gnn_data_objects typed_data
  src/links/labels.cpp
  src/links/link_split.cpp
  src/links/linked_pairs.cpp
  src/links/times.cpp
  src/typed/hetero_batch.cpp
  src/typed/hetero_data.cpp
  src/typed/hetero_transforms.cpp
  src/typed/stores.cpp
  src/typed/to_homogeneous.cpp)

target_sources(gnn_data_objects PRIVATE src/loaders/sampler_cpu.cpp)
gnn_cuda_kernels(gnn_data_objects src/loaders/sampler_cuda.cu)

gnn_include_subjects()
