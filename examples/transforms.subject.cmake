gnn_program(cora_sign gnn::gnn cora_sign.cpp)
gnn_program(explain_motifs gnn::gnn explain_motifs.cpp)
