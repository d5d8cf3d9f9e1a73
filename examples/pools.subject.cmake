foreach(example chickenpox_forecast cora_graph_unet mutag_diff_pool)
  gnn_program(${example} gnn::gnn ${example}.cpp)
endforeach()
target_link_libraries(chickenpox_forecast PRIVATE nlohmann_json::nlohmann_json)
