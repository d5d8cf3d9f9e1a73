gnn_object_library(gnn_importer_objects USES gnn_layers_objects gnn_io_objects)
target_link_libraries(gnn_importer_objects PRIVATE nlohmann_json::nlohmann_json)
gnn_unity_group(gnn_importer_objects values
  src/values/arithmetic.cpp
  src/values/dense.cpp
  src/values/indexing.cpp
  src/values/lowering.cpp
  src/values/patterns.cpp
  src/values/run.cpp
  src/values/shapes.cpp
  src/values/value.cpp)
gnn_unity_group(gnn_importer_objects ops
  src/ops/aten_arithmetic.cpp
  src/ops/aten_indexing.cpp
  src/ops/aten_layers.cpp
  src/ops/aten_shapes.cpp
  src/ops/call.cpp
  src/ops/onnx_arithmetic.cpp
  src/ops/onnx_indexing.cpp
  src/ops/onnx_layers.cpp
  src/ops/onnx_shapes.cpp
  src/ops/op_table.cpp
  src/ops/python_operators.cpp
  src/ops/recurrent.cpp
  src/ops/shared_ops.cpp)
gnn_unity_group(gnn_importer_objects graph
  src/import_model.cpp
  src/program.cpp
  src/graph/op_graph.cpp
  src/graph/passes.cpp
  src/readers/aliases.cpp
  src/readers/guards.cpp
  src/readers/pt2.cpp
  src/readers/pt2_tensors.cpp
  src/readers/saved.cpp)
if(GNN_WITH_ONNX)
  gnn_link(gnn_importer_objects gnn_imported::onnx_proto gnn_imported::protobuf)
  target_include_directories(gnn_importer_objects SYSTEM PRIVATE ${ONNX_INCLUDE_DIR})
  gnn_unity_group(gnn_importer_objects graph src/readers/onnx.cpp src/readers/onnx_tensors.cpp)
else()
  gnn_unity_group(gnn_importer_objects graph src/readers/no_onnx.cpp)
endif()
# It only hands tensors to kernels, and more would take twice as long to build.
target_compile_options(gnn_importer_objects PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O1>)
set_target_properties(gnn_importer_objects PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)
