gnn_object_library(gnn_layers_objects USES gnn_sparse_objects)
gnn_unity_group(gnn_layers_objects layers
  src/layer_checks.cpp
  src/dense/activation.cpp
  src/dense/bilinear.cpp
  src/dense/embedding.cpp
  src/dense/fused_rows.cpp
  src/dense/jumping_knowledge.cpp
  src/dense/linear.cpp
  src/dense/mlp.cpp
  src/dense/multihead_attention.cpp
  src/dense/prelu.cpp
  src/dense/recurrent.cpp
  src/dense/sequential.cpp
  src/norm/batch_norm.cpp
  src/norm/graph_norm.cpp
  src/norm/instance_norm.cpp
  src/norm/layer_norm.cpp
  src/norm/message_norms.cpp
  src/norm/norm.cpp
  src/norm/rms_norm.cpp
  src/norm/standardize.cpp
  src/pool/global_pool.cpp
  src/pool/topk_pooling.cpp)
gnn_unity_group(gnn_layers_objects message
  src/message/aggregation.cpp
  src/message/arithmetic.cpp
  src/message/attend.cpp
  src/message/chain.cpp
  src/message/edges.cpp
  src/message/gcn_norm.cpp
  src/message/linear.cpp
  src/message/message_node.cpp
  src/message/message_passing.cpp
  src/message/path.cpp
  src/message/shapes.cpp)
gnn_unity_group(gnn_layers_objects relations
  src/relations/hetero_linear.cpp
  src/relations/join_relations.cpp
  src/relations/relation_matmul.cpp
  src/relations/relation_rows.cpp)
target_sources(gnn_layers_objects PRIVATE
  src/norm/standardize_cpu.cpp
  src/relations/relation_cpu.cpp)
gnn_cuda_kernels(gnn_layers_objects src/norm/standardize_cuda.cu)

# The graph layers are built as a user's own would be, so a user can write any of them.
gnn_object_library(gnn_conv_objects PUBLIC_HEADERS_ONLY USES gnn_layers_objects)
gnn_unity_group(gnn_conv_objects conv
  src/conv/appnp.cpp
  src/conv/attention.cpp
  src/conv/cheb_conv.cpp
  src/conv/edge_conv.cpp
  src/conv/gat_conv.cpp
  src/conv/gatv2_conv.cpp
  src/conv/gcn2_conv.cpp
  src/conv/gcn_conv.cpp
  src/conv/gin_conv.cpp
  src/conv/graph_conv.cpp
  src/conv/interaction_network.cpp
  src/conv/lg_conv.cpp
  src/conv/neighbours.cpp
  src/conv/pna_conv.cpp
  src/conv/sage_conv.cpp
  src/conv/sg_conv.cpp
  src/conv/transformer_conv.cpp)
gnn_unity_group(gnn_conv_objects typed_conv
  src/conv/grouped_sage.cpp
  src/conv/han_conv.cpp
  src/conv/hetero_conv.cpp
  src/conv/hgt_conv.cpp
  src/conv/rgat_conv.cpp
  src/conv/rgcn_conv.cpp
  src/conv/typed.cpp)

gnn_object_library(gnn_models_objects USES gnn_conv_objects)
target_link_libraries(gnn_models_objects PRIVATE nlohmann_json::nlohmann_json)
gnn_unity_group(gnn_models_objects models
  src/models/basic_gnn.cpp
  src/models/make_model.cpp
  src/models/models.cpp)
gnn_unity_group(gnn_models_objects link_models
  src/models/autoencoder.cpp
  src/models/kge.cpp
  src/models/light_gcn.cpp
  src/models/link_decoder.cpp
  src/models/node2vec.cpp)

gnn_unity_group(gnn_layers_objects aggr
  src/aggr/aggregation_module.cpp
  src/aggr/basic.cpp
  src/aggr/multi.cpp
  src/aggr/sets.cpp
  src/message/within_edge.cpp)
gnn_unity_group(gnn_conv_objects more_conv
  src/conv/blocks/deep_gcn_layer.cpp
  src/conv/blocks/gen_conv.cpp
  src/conv/blocks/gps_conv.cpp
  src/conv/filters/agnn_conv.cpp
  src/conv/filters/arma_conv.cpp
  src/conv/filters/eg_conv.cpp
  src/conv/filters/mixhop_conv.cpp
  src/conv/filters/tag_conv.cpp
  src/conv/filters/wl_conv.cpp
  src/conv/gated/cg_conv.cpp
  src/conv/gated/film_conv.cpp
  src/conv/gated/gated_graph_conv.cpp
  src/conv/gated/res_gated_graph_conv.cpp
  src/conv/kernels/nn_conv.cpp
  src/conv/kernels/spline_conv.cpp
  src/conv/points/dynamic_edge_conv.cpp
  src/conv/points/knn_interpolate.cpp
  src/conv/points/point_net_conv.cpp
  src/conv/points/point_transformer_conv.cpp)

gnn_unity_group(gnn_layers_objects message_on_parts src/message/on_parts.cpp)

gnn_unity_group(gnn_conv_objects pooling
  src/pool/dense_conv.cpp
  src/pool/dense_pool.cpp
  src/pool/sag_pooling.cpp)
gnn_unity_group(gnn_models_objects further_models
  src/models/attentive_fp.cpp
  src/models/deep_graph_infomax.cpp
  src/models/event_store.cpp
  src/models/graph_unet.cpp
  src/models/label_propagation.cpp
  src/models/linkx.cpp
  src/models/tgn.cpp)

gnn_unity_group(gnn_models_objects potentials
  src/message/pair_messages.cpp
  src/potentials/atoms.cpp
  src/potentials/foreign_weights.cpp
  src/potentials/offsets.cpp
  src/potentials/painn.cpp
  src/potentials/potential.cpp
  src/potentials/radial_basis.cpp
  src/potentials/schnet.cpp
  src/potentials/spherical_harmonics.cpp)

gnn_unity_group(gnn_layers_objects explainers
  src/explain/algorithms.cpp
  src/explain/explainer.cpp
  src/message/edge_mask.cpp)
