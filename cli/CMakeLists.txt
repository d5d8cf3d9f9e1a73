gnn_program(gnn_cli gnn::gnn)
set_target_properties(gnn_cli PROPERTIES OUTPUT_NAME gnn)
gnn_include_from_root(gnn_cli)
target_link_libraries(gnn_cli PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# CLI11 and JSON take long to optimise and no time to run.
target_compile_options(gnn_cli PRIVATE -O0)
gnn_unity_group(gnn_cli cli
  commands.cpp
  explain.cpp
  info.cpp
  main.cpp
  model_info.cpp
  parts.cpp
  potential_info.cpp
  progress_bar.cpp
  stop_signal.cpp
  typed_info.cpp
  xyz_info.cpp)
