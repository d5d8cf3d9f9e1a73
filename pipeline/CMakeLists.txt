gnn_object_library(gnn_pipeline_objects
  USES gnn_models_objects gnn_datasets_objects gnn_checkpoint_objects)
target_link_libraries(gnn_pipeline_objects PRIVATE nlohmann_json::nlohmann_json)
gnn_unity_group(gnn_pipeline_objects pipeline
  src/array_encoding.cpp
  src/column_encoding.cpp
  src/encoder_json.cpp
  src/feature_encoder.cpp
  src/node_split.cpp
  src/predictions.cpp
  src/table_encoding.cpp)
