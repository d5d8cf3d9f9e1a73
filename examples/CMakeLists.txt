foreach(example
  chinook_recommender
  citeseer_amp
  cora_gcn
  custom_layer
  energy_forces
  esol_gine
  learned_edge_weights
  link_prediction
  many_ranks
  mesh_simulation
  mutag_gin
  serve_checkpoint)
  gnn_program(${example} gnn::gnn ${example}.cpp)
endforeach()

# It shows that the core alone can run a model.
gnn_program(embed_inference gnn::core embed_inference.cpp)

enable_language(C)
add_executable(forces_from_c forces_from_c.c)
set_target_properties(forces_from_c PROPERTIES
  C_STANDARD 99 C_EXTENSIONS OFF COMPILE_WARNING_AS_ERROR ${GNN_WERROR})
target_compile_options(forces_from_c PRIVATE -Wall -Wpedantic)
target_link_libraries(forces_from_c PRIVATE gnn::c)

gnn_include_subjects()
