gnn_program(cora_agnn gnn::gnn cora_agnn.cpp)
gnn_program(mutag_gmt gnn::gnn mutag_gmt.cpp)
