foreach(example
  atoms_and_neighbors
  chickenpox_forecast
  chinook_recommender
  citeseer_amp
  cora_agnn
  cora_gcn
  cora_graph_unet
  cora_sign
  custom_layer
  energy_forces
  esol_gine
  ethanol_schnet
  explain_motifs
  learned_edge_weights
  link_prediction
  many_ranks
  mesh_simulation
  mutag_diff_pool
  mutag_gin
  mutag_gmt
  serve_checkpoint)
  gnn_program(${example} gnn::gnn ${example}.cpp)
endforeach()
target_link_libraries(chickenpox_forecast PRIVATE nlohmann_json::nlohmann_json)

# It shows that the core alone can run a model.
gnn_program(embed_inference gnn::core embed_inference.cpp)

enable_language(C)
add_executable(forces_from_c forces_from_c.c)
set_target_properties(forces_from_c PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF COMPILE_WARNING_AS_ERROR ${GNN_WERROR})
target_compile_options(forces_from_c PRIVATE -Wall -Wpedantic)
target_link_libraries(forces_from_c PRIVATE gnn::c)
