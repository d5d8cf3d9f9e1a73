gnn_unity_group(gnn_run_objects atoms
  src/atoms/atoms_problem.cpp
  src/atoms/atoms_settings.cpp
  src/atoms/force_scores.cpp
  src/atoms/potential_file.cpp
  src/atoms/served_potential.cpp
  src/atoms/structures.cpp
  src/atoms/units.cpp)
