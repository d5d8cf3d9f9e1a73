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
