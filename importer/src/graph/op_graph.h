#pragma once

// What every reader gives: the file's own ops, each of which makes new values and changes none.

#include <gnn/core/operand.h>
#include <gnn/importer/import_model.h>

#include <map>

namespace gnn::importer {

/// The number of a value. Each is given once, before it is used.
using Id = int32_t;
inline constexpr Id kNone = -1;

inline constexpr size_t kMostSteps = 200'000;

struct Argument {
  /// Empty for an input of ONNX.
  std::string name;
  /// One, unless it is a list or a text.
  std::vector<Id> values = {};
  bool is_list = false;
  std::string text = {};

  auto operator<=>(const Argument&) const = default;
};

struct Step {
  /// "aten::add.Tensor" or "Add". A form of it that is not supported follows in brackets.
  std::string op;
  std::vector<Argument> arguments = {};
  /// kNone for one that nothing reads.
  std::vector<Id> results = {};
  /// In a branch, the value that must be there and be true for the step to run.
  Id condition = kNone;
};

struct Weight {
  std::string name;
  /// Two weights with one id are tied.
  Id id;
  Tensor tensor;
  bool is_parameter, requires_grad;
};

struct Constant {
  Id id;
  Tensor tensor;
  /// A Python number, or an attribute of ONNX.
  bool is_number = false;
};

struct OpGraph {
  std::string format;
  /// Of ONNX, or else 0.
  int opset = 0;
  /// The floating type in which the model was exported.
  DType floating = DType::Float32;
  std::vector<ModelPort> inputs, outputs;
  std::vector<Id> input_ids, output_ids;
  /// Python numbers that the model took, and whose values the export has built in.
  std::map<std::string, double> fixed_inputs;
  std::vector<Weight> weights;
  std::vector<Constant> constants;
  std::vector<Step> steps;
  Id value_count = 0;
};

/// Collects a graph for a reader. Its errors open with the file's name.
class GraphBuilder {
 public:
  explicit GraphBuilder(std::string path) : file(std::move(path)) {}

  Id new_id();
  Id add_input(ModelPort port);
  void add_output(ModelPort port, Id id);
  Id add_constant(const Tensor& tensor);
  Id add_number(const Operand& number);
  Id add_bool(bool truth);
  /// Returns the step's results.
  std::vector<Id> add_step(Step step, size_t results);
  OpGraph finish();

  const std::string file;
  OpGraph graph;

 private:
  Id add_small(const Tensor& tensor, bool is_number);

  /// Equal constants are one, so that equal steps are seen to be.
  std::map<std::string, Id> small_constants_;
};

/// Calls `visit` with a reference to each value that the step reads.
template <class AnyStep, class Visit>
void for_each_read(AnyStep& step, const Visit& visit) {
  for (auto& argument : step.arguments) {
    for (auto& id : argument.values) {
      if (id != kNone) visit(id);
    }
  }
  if (step.condition != kNone) visit(step.condition);
}

}  // namespace gnn::importer
