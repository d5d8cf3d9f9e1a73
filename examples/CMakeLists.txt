foreach(example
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
