// Only ONNX's message types are used. What each op means is in ops/onnx_*.cpp.

#include <fmt/format.h>

#include <set>

#include "gnn/internal/base/check.h"
#include "importer/src/ops/call.h"
#include "importer/src/readers/onnx_tensors.h"
#include "importer/src/readers/readers.h"
#include "io/internal/file.h"

namespace gnn::importer {
namespace {

using detail::excerpt;
using Attribute = onnx::AttributeProto;

constexpr int kFirstOpset = 12, kLastOpset = 29;
/// The ops whose definition at the first opset is that of every earlier one that has them.
constexpr std::string_view kNeverChanged[] = {"And", "Or", "Xor", "Not", "Range", "Constant"};

bool is_standard(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

class OnnxReader {
 public:
  explicit OnnxReader(const std::filesystem::path& path)
      : builder_(path.string()), tensors_(path) {}

  OpGraph read(const onnx::ModelProto& model) {
    read_opset(model);
    const onnx::GraphProto& graph = model.graph();
    read_initializers(graph, /*may_train=*/true);
    for (const onnx::ValueInfoProto& input : graph.input()) {
      if (!ids_.contains(input.name())) ids_[input.name()] = builder_.add_input(port_of(input));
    }
    for (const onnx::NodeProto& node : graph.node()) read_node(node, kNone);
    for (const onnx::ValueInfoProto& output : graph.output())
      builder_.add_output(port_of(output), id_of(output.name()));
    return builder_.finish();
  }

 private:
  void read_opset(const onnx::ModelProto& model) {
    int64_t opset = kFirstOpset;
    for (const onnx::OperatorSetIdProto& entry : model.opset_import()) {
      if (is_standard(entry.domain())) opset = entry.version();
    }
    const bool never_changed = opset >= 7 || opset == 1;
    const auto is_alike = [&](const onnx::NodeProto& node) {
      return never_changed && std::ranges::count(kNeverChanged, node.op_type()) > 0;
    };
    GNN_CHECK(opset <= kLastOpset &&
                  (opset >= kFirstOpset || std::ranges::all_of(model.graph().node(), is_alike)),
              builder_.file,
              "has opset {}, and gnn reads opsets {} to {}; export it again with opset_version=18",
              opset, kFirstOpset, kLastOpset);
    builder_.graph.opset = static_cast<int>(opset);
    builder_.graph.format = fmt::format("ONNX, opset {}", opset);
  }

  ModelPort port_of(const onnx::ValueInfoProto& info) const {
    const onnx::TypeProto::Tensor& type = info.type().tensor_type();
    const std::string type_name =
        info.type().has_tensor_type() ? onnx_type_name(type.elem_type()) : "of a sequence or a map";
    const std::optional<DType> dtype = dtype_named(type_name);
    if (!dtype)
      detail::fail(builder_.file, "{} has the type {}, which gnn lacks", excerpt(info.name()),
                   type_name);
    if (!type.has_shape()) return {info.name(), *dtype};
    std::vector<ModelPort::Size> sizes;
    for (const onnx::TensorShapeProto::Dimension& dim : type.shape().dim()) {
      const bool is_fixed = dim.has_dim_value() && dim.dim_value() >= 0;
      sizes.push_back(is_fixed ? ModelPort::Size{dim.dim_value(), dim.dim_value()}
                               : ModelPort::Size{.name = dim.dim_param()});
    }
    return {info.name(), *dtype, sizes};
  }

  // ONNX does not say which initializers were trained. PyTorch names its constants "val_…".
  void read_initializers(const onnx::GraphProto& graph, bool may_train) {
    GNN_CHECK(graph.sparse_initializer().empty(), builder_.file,
              "has sparse initializers, which gnn lacks");
    std::set<std::string_view> factors, statistics;
    for (const onnx::NodeProto& node : graph.node()) {
      for (int i = 0; i < node.input_size(); ++i) {
        if (node.op_type() == "MatMul" || node.op_type() == "Gemm") factors.insert(node.input(i));
        if (node.op_type() == "BatchNormalization" && i >= 3) statistics.insert(node.input(i));
      }
    }
    for (const onnx::TensorProto& proto : graph.initializer()) {
      const std::string& name = proto.name();
      const Tensor tensor = tensors_.read(proto);
      const bool is_literal =
          name.starts_with("val_") || (tensor.dim() == 0 && name.find('.') == name.npos);
      if (!may_train || !tensor.is_floating() || (is_literal && !factors.contains(name))) {
        ids_[name] = builder_.add_constant(tensor);
        continue;
      }
      const bool is_parameter = !statistics.contains(name);
      builder_.graph.weights.push_back(
          {name, ids_[name] = builder_.new_id(), tensor, is_parameter, is_parameter});
    }
  }

  Id id_of(const std::string& name) const {
    const auto found = ids_.find(name);
    GNN_CHECK(found != ids_.end(), builder_.file, "is damaged: {} is used before it is made",
              excerpt(name));
    return found->second;
  }

  /// Undefined for a kind that has no tensor.
  Tensor constant_of(const Attribute& attribute) {
    switch (attribute.type()) {
      case Attribute::TENSOR: return tensors_.read(attribute.t());
      case Attribute::FLOAT: return tensor(std::vector{attribute.f()}, {});
      case Attribute::INT: return tensor(std::vector<int64_t>{attribute.i()}, {});
      case Attribute::FLOATS:
        return tensor(std::vector(attribute.floats().begin(), attribute.floats().end()));
      case Attribute::INTS:
        return tensor(std::vector<int64_t>(attribute.ints().begin(), attribute.ints().end()));
      default: return {};
    }
  }

  /// What is not supported goes into the op's name, so that it is listed with the missing ops.
  void read_attribute(const Attribute& attribute, bool of_standard_op, Step& step) {
    Argument& argument = step.arguments.emplace_back(Argument{attribute.name()});
    if (argument.name.empty()) argument.name = "?";
    if (of_standard_op && (argument.name == "to" || argument.name == "dtype")) {
      argument.text = onnx_type_name(attribute.i());
      if (!dtype_named(argument.text)) step.op += fmt::format(" (to {})", argument.text);
    } else if (attribute.type() == Attribute::STRING) {
      argument.text = attribute.s();
    } else if (const Tensor value = constant_of(attribute); value.defined()) {
      argument.values = {builder_.add_constant(value)};
    } else if (attribute.type() != Attribute::GRAPH) {
      step.op += fmt::format(" (with the attribute {})", argument.name);
    }
    const bool is_recurrent = step.op == "LSTM" || step.op == "GRU";
    const bool changes_gates = argument.name.starts_with("activation") || argument.name == "clip" ||
                               (argument.name == "input_forget" && attribute.i() != 0);
    if (is_recurrent && changes_gates)
      step.op += fmt::format(" (with the attribute {})", argument.name);
    if (of_standard_op && argument.name == "training_mode" && attribute.i() != 0)
      step.op += " (in training mode)";
  }

  /// The steps of a branch join the graph, each under the branch's condition.
  std::vector<Id> read_branch(const onnx::NodeProto& node, bool is_then, Id outer) {
    const auto found = std::ranges::find(node.attribute(), is_then ? "then_branch" : "else_branch",
                                         &Attribute::name);
    GNN_CHECK(found != node.attribute().end() && node.input_size() == 1 &&
                  found->g().output_size() == node.output_size(),
              builder_.file, "is damaged: an If lacks a branch or an output");
    const Id condition = builder_.add_step(
        {is_then ? "Identity" : "Not", {{"", {id_of(node.input(0))}}}, {}, outer}, 1)[0];
    read_initializers(found->g(), /*may_train=*/false);
    for (const onnx::NodeProto& inner : found->g().node()) read_node(inner, condition);
    std::vector<Id> outputs;
    for (const onnx::ValueInfoProto& output : found->g().output())
      outputs.push_back(id_of(output.name()));
    return outputs;
  }

  void read_if(const onnx::NodeProto& node, Id condition) {
    const std::vector<Id> then = read_branch(node, true, condition),
                          otherwise = read_branch(node, false, condition);
    const Id test = id_of(node.input(0));
    for (int i = 0; i < node.output_size(); ++i) {
      const Step choice{"If", {{"", {test}}, {"", {then[i]}}, {"", {otherwise[i]}}}, {}, condition};
      ids_[node.output(i)] = builder_.add_step(choice, 1)[0];
    }
  }

  void read_node(const onnx::NodeProto& node, Id condition) {
    const bool standard = is_standard(node.domain());
    Step step{.op = standard ? node.op_type() : node.domain() + "::" + node.op_type(),
              .condition = condition};
    if (step.op == "If") return read_if(node, condition);
    for (const std::string& input : node.input())
      step.arguments.push_back({"", {input.empty() ? kNone : id_of(input)}});
    if (step.op == "LSTM" && node.input_size() > 7 && !node.input(7).empty())
      step.op += " (with peepholes)";
    for (const Attribute& attribute : node.attribute()) read_attribute(attribute, standard, step);
    const bool is_constant = step.op == "Constant" && step.arguments.size() == 1 &&
                             node.input().empty() && step.arguments[0].values.size() == 1 &&
                             node.output_size() == 1;
    const std::vector<Id> results =
        is_constant ? step.arguments[0].values : builder_.add_step(step, node.output_size());
    for (int i = 0; i < node.output_size(); ++i) ids_[node.output(i)] = results[i];
  }

  GraphBuilder builder_;
  OnnxTensors tensors_;
  std::map<std::string, Id> ids_;
};

}  // namespace

OpGraph read_onnx(const std::filesystem::path& path) {
  onnx::ModelProto model;
  GNN_CHECK(model.ParseFromString(detail::read_file(path, INT32_MAX)) && model.has_graph(),
            path.string(), "is cut off, or is not an ONNX model");
  return OnnxReader(path).read(model);
}

}  // namespace gnn::importer
