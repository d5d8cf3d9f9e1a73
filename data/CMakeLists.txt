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

gnn_unity_group(gnn_data_objects parts
  src/parts/data_part.cpp
  src/parts/dist_neighbor_loader.cpp
  src/parts/part_sampler.cpp
  src/parts/row_cache.cpp)

gnn_unity_group(gnn_data_objects dense_and_temporal
  src/cluster_pool.cpp
  src/loaders/dense_loader.cpp
  src/loaders/last_neighbors.cpp
  src/loaders/temporal_data.cpp)

gnn_unity_group(gnn_data_objects transforms
  src/elements.cpp
  src/loaders/subgraph_loaders.cpp
  src/transforms/features.cpp
  src/transforms/gdc.cpp
  src/transforms/geometry.cpp
  src/transforms/parts.cpp
  src/transforms/random_node_split.cpp
  src/transforms/structure.cpp
  src/transforms/transform.cpp)
