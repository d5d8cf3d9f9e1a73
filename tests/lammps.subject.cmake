gnn_unity_group(gnn_test_objects atoms_runs pipeline/atoms_runs_test.cpp)

find_program(GNN_LAMMPS_PROGRAM lmp)
if(TARGET gnn_lammps AND GNN_LAMMPS_PROGRAM)
  add_test(NAME lammps COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/bindings/lammps_test.py
    ${GNN_LAMMPS_PROGRAM} $<TARGET_FILE:gnn_lammps> $<TARGET_FILE:gnn_cli> ${launch})
else()
  add_test(NAME lammps COMMAND ${CMAKE_COMMAND} -E echo "There is no LAMMPS, or no plugin for it")
  set_tests_properties(lammps PROPERTIES SKIP_REGULAR_EXPRESSION "no LAMMPS")
endif()
