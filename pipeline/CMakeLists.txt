gnn_object_library(gnn_pipeline_objects
  USES gnn_models_objects gnn_datasets_objects gnn_checkpoint_objects)
target_link_libraries(gnn_pipeline_objects PRIVATE nlohmann_json::nlohmann_json)
gnn_unity_group(gnn_pipeline_objects features
  src/features/array_encoding.cpp
  src/features/column_encoding.cpp
  src/features/encoder_json.cpp
  src/features/feature_encoder.cpp
  src/features/node_split.cpp
  src/features/table_encoding.cpp
  src/serving/predictions.cpp)

gnn_unity_group(gnn_pipeline_objects models
  src/compute_options.cpp
  src/notes.cpp
  src/models/edge_sage.cpp
  src/models/graph_models.cpp
  src/models/layer_stack.cpp
  src/models/model_registry.cpp
  src/models/network.cpp
  src/models/node_models.cpp)

gnn_unity_group(gnn_pipeline_objects links
  src/links/graph_as_tables.cpp
  src/links/ids.cpp
  src/links/link_parts.cpp
  src/links/link_times.cpp
  src/links/other_relations.cpp
  src/links/spec_places.cpp
  src/models/link_network.cpp
  src/models/triple_models.cpp
  src/models/typed_encoder.cpp
  src/serving/recommendations.cpp)

# These run once for a run or a request. Their JSON takes long to optimise, and no time to run.
gnn_object_library(gnn_run_objects UNOPTIMIZED USES gnn_pipeline_objects gnn_importer_objects)
target_link_libraries(gnn_run_objects PRIVATE nlohmann_json::nlohmann_json)
gnn_unity_group(gnn_run_objects runs
  src/config/config_keys.cpp
  src/config/data_source.cpp
  src/config/run_config.cpp
  src/config/run_parts.cpp
  src/config/settings.cpp
  src/config/typed_source.cpp
  src/saved/first_release.cpp
  src/saved/model_spec.cpp
  src/saved/saved_run.cpp
  src/serving/convert.cpp
  src/serving/evaluate.cpp
  src/serving/plain_model.cpp
  src/serving/predict_imported.cpp
  src/serving/predictor.cpp
  src/serving/served_model.cpp
  src/serving/trained_model.cpp
  src/serving/write_predictions.cpp
  src/training/chart.cpp
  src/training/checkpoint_file.cpp
  src/training/label_problem.cpp
  src/training/out_folder.cpp
  src/training/output_lock.cpp
  src/training/report.cpp
  src/training/run_scores.cpp
  src/training/run_training.cpp
  src/training/scores.cpp
  src/training/training_data.cpp)

gnn_unity_group(gnn_run_objects typed_runs
  src/saved/typed_spec.cpp
  src/serving/typed_model.cpp
  src/training/link_problem.cpp
  src/training/triple_problem.cpp
  src/training/typed_run.cpp
  src/training/typed_settings.cpp)

gnn_unity_group(gnn_run_objects atoms
  src/atoms/atoms_problem.cpp
  src/atoms/atoms_settings.cpp
  src/atoms/force_scores.cpp
  src/atoms/potential_file.cpp
  src/atoms/served_potential.cpp
  src/atoms/structures.cpp
  src/atoms/units.cpp)

gnn_unity_group(gnn_run_objects part_runs
  src/parts/part_inputs.cpp
  src/parts/partition_dataset.cpp
  src/parts/predict_on_parts.cpp
  src/parts/run_on_parts.cpp)

gnn_unity_group(gnn_run_objects explain
  src/explain/columns.cpp
  src/explain/explain_node.cpp
  src/explain/neighborhood.cpp
  src/explain/page.cpp)
