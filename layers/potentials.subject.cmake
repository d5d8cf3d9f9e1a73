gnn_unity_group(gnn_models_objects potentials
  src/message/pair_messages.cpp
  src/potentials/atoms.cpp
  src/potentials/foreign_weights.cpp
  src/potentials/offsets.cpp
  src/potentials/painn.cpp
  src/potentials/potential.cpp
  src/potentials/radial_basis.cpp
  src/potentials/schnet.cpp
  src/potentials/spherical_harmonics.cpp)
