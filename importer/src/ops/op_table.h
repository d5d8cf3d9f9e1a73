#pragma once

#include "importer/src/ops/call.h"

namespace gnn::importer {

struct Op {
  std::function<Results(const Call&)> function;
  /// Whether equal arguments give equal results.
  bool is_deterministic = true;
};

class OpTable {
 public:
  /// `prefix` goes before each name that is added from now on.
  void start(std::string_view prefix) { prefix_ = prefix; }

  /// `names` has several, with spaces between them, where they share the function.
  void add(std::string_view names, Results (*function)(const Call&), bool is_deterministic = true);

  std::map<std::string, std::shared_ptr<const Op>, std::less<>> ops;

 private:
  std::string_view prefix_;
};

void add_aten_arithmetic(OpTable& table);
void add_aten_layers(OpTable& table);
void add_aten_shapes(OpTable& table);
void add_aten_indexing(OpTable& table);
void add_recurrent(OpTable& table);
void add_python_operators(OpTable& table);
void add_onnx_arithmetic(OpTable& table);
void add_onnx_layers(OpTable& table);
void add_onnx_shapes(OpTable& table);
void add_onnx_indexing(OpTable& table);

/// Built in, or registered by the user. Null if there is none.
std::shared_ptr<const Op> find_op(const std::string& name);

/// The ops of the graph that find_op lacks, each once, in order.
std::vector<std::string> missing_ops(const OpGraph& graph);

}  // namespace gnn::importer
