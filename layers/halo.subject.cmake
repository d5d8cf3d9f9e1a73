gnn_unity_group(gnn_layers_objects message_on_parts src/message/on_parts.cpp)
