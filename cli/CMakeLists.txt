gnn_program(gnn_cli gnn::gnn)
set_target_properties(gnn_cli PROPERTIES OUTPUT_NAME gnn)
gnn_include_from_root(gnn_cli)
target_link_libraries(gnn_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# CLI11 and JSON take long to optimise and no time to run.
target_compile_options(gnn_cli PRIVATE -O0)
gnn_unity_group(gnn_cli cli
  chart.cpp
  checkpoint_file.cpp
  config_keys.cpp
  convert.cpp
  data_source.cpp
  edge_sage.cpp
  eval.cpp
  first_release.cpp
  graph_models.cpp
  info.cpp
  main.cpp
  model_spec.cpp
  models.cpp
  network.cpp
  out_folder.cpp
  output_lock.cpp
  predict.cpp
  progress_bar.cpp
  ready_model.cpp
  report.cpp
  run_config.cpp
  run_parts.cpp
  saved_run.cpp
  scores.cpp
  stop_signal.cpp
  train.cpp
  training_data.cpp)
