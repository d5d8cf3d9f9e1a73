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
