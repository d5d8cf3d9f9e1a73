gnn_program(atoms_and_neighbors gnn::gnn atoms_and_neighbors.cpp)
