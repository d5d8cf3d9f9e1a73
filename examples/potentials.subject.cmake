gnn_program(ethanol_schnet gnn::gnn ethanol_schnet.cpp)
