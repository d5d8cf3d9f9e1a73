// A saved model is a safetensors file of the weights and the constants, with the op graph as JSON
// among its metadata. docs/importing.md describes it.

#include <fmt/format.h>

#include "gnn/internal/base/check.h"
#include "importer/src/ops/call.h"
#include "importer/src/readers/readers.h"
#include "io/internal/file.h"
#include "io/internal/json.h"
#include "io/internal/safetensors.h"

namespace gnn::importer {
namespace {

using Json = nlohmann::json;

constexpr int kSavedVersion = 1;
constexpr const char* kGraphKey = "gnn.graph";

std::string constant_name(Id id) { return fmt::format("gnn.constant.{}", id); }

Json json_of(const std::vector<ModelPort>& ports, const std::vector<Id>& ids) {
  Json all = Json::array();
  for (const ModelPort& port : ports) {
    Json own = {{"name", port.name}, {"id", ids[all.size()]}, {"dtype", to_string(port.dtype)}};
    if (port.shape) {
      own["shape"] = Json::array();
      for (const auto& [min, max, name] : *port.shape)
        own["shape"].push_back({{"min", min}, {"max", max}, {"name", name}});
    }
    all.push_back(own);
  }
  return all;
}

Json json_of(const Step& step) {
  Json arguments = Json::array();
  for (const auto& [name, values, is_list, text] : step.arguments) {
    Json& own = arguments.emplace_back(Json{{"name", name}});
    if (is_list) own["list"] = values;
    if (!is_list && values.empty()) own["text"] = text;
    if (!is_list && !values.empty()) own["value"] = values[0];
  }
  return {{"op", step.op},
          {"arguments", arguments},
          {"results", step.results},
          {"condition", step.condition}};
}

/// Gives the file's values new numbers, and so checks that each is made before it is used.
class SavedReader {
 public:
  explicit SavedReader(const std::filesystem::path& path) : builder_(path.string()) {
    for (auto& [name, tensor] : detail::read_safetensors(path, DType::Float64))
      tensors_[name] = tensor;
  }

  OpGraph read(const Json& saved) {
    GNN_CHECK(saved.at("version") == kSavedVersion, builder_.file,
              "has version {} of the saved model, and this gnn reads version {}",
              detail::excerpt(saved.at("version").dump()), kSavedVersion);
    builder_.graph.format = saved.at("format").get<std::string>();
    builder_.graph.opset = saved.at("opset").get<int>();
    saved.at("fixed_inputs").get_to(builder_.graph.fixed_inputs);
    for (const Json& input : saved.at("inputs"))
      ids_[input.at("id")] = builder_.add_input(port_of(input));
    for (const Json& weight : saved.at("weights")) {
      const auto name = weight.at("name").get<std::string>();
      const Id id = ids_.try_emplace(weight.at("id"), builder_.new_id()).first->second;
      builder_.graph.weights.push_back(
          {name, id, tensor_named(name), weight.at("is_parameter"), weight.at("requires_grad")});
    }
    for (const Json& constant : saved.at("constants")) {
      const Id id = constant.at("id");
      builder_.graph.constants.push_back({ids_[id] = builder_.new_id(),
                                          tensor_named(constant_name(id)),
                                          constant.at("is_number")});
    }
    for (const Json& step : saved.at("steps")) read_step(step);
    for (const Json& output : saved.at("outputs"))
      builder_.add_output(port_of(output), id_of(output.at("id"), false));
    OpGraph graph = builder_.finish();
    graph.floating = dtype_of(saved.at("floating"));
    return graph;
  }

 private:
  /// Each is taken once.
  Tensor tensor_named(const std::string& name) {
    const auto taken = tensors_.extract(name);
    GNN_CHECK(!taken.empty(), builder_.file, "is damaged: it lacks the tensor {}",
              detail::excerpt(name));
    return taken.mapped();
  }

  DType dtype_of(const Json& name) const {
    const std::optional<DType> dtype = dtype_named(name.get<std::string>());
    if (!dtype)
      detail::fail(builder_.file, "is damaged: {} is no type", detail::excerpt(name.dump()));
    return *dtype;
  }

  Id id_of(Id saved, bool may_be_none = true) const {
    if (saved == kNone && may_be_none) return kNone;
    GNN_CHECK(ids_.contains(saved), builder_.file, "is damaged: value {} is used before it is made",
              saved);
    return ids_.at(saved);
  }

  ModelPort port_of(const Json& saved) const {
    ModelPort port{saved.at("name"), dtype_of(saved.at("dtype"))};
    if (!saved.contains("shape")) return port;
    std::vector<ModelPort::Size>& sizes = port.shape.emplace();
    for (const Json& size : saved["shape"])
      sizes.push_back({size.at("min"), size.at("max"), size.at("name")});
    return port;
  }

  void read_step(const Json& saved) {
    Step step{.op = saved.at("op"), .condition = id_of(saved.at("condition"))};
    for (const Json& own : saved.at("arguments")) {
      Argument argument{own.at("name"), {}, own.contains("list"), own.value("text", "")};
      if (own.contains("value")) argument.values = {id_of(own["value"])};
      for (const Id id : own.value("list", std::vector<Id>())) argument.values.push_back(id_of(id));
      step.arguments.push_back(std::move(argument));
    }
    const auto results = saved.at("results").get<std::vector<Id>>();
    for (size_t i = 0; const Id id : builder_.add_step(std::move(step), results.size()))
      ids_[results[i++]] = id;
  }

  GraphBuilder builder_;
  std::map<std::string, Tensor> tensors_;
  std::map<Id, Id> ids_;
};

}  // namespace

bool is_saved_model(const std::filesystem::path& path) {
  return detail::safetensors_metadata(path).contains(kGraphKey);
}

OpGraph read_saved(const std::filesystem::path& path) try {
  const detail::SafetensorsMetadata metadata = detail::safetensors_metadata(path);
  GNN_CHECK(metadata.contains(kGraphKey), path.string(),
            "holds weights but no ops; read_state_dict reads it");
  return SavedReader(path).read(
      detail::parse_json(path.string(), "a graph", metadata.at(kGraphKey), {}));
} catch (const Json::exception& error) {
  detail::fail(path.string(), "has a damaged graph: {}", detail::cause_of(error));
}

void write_saved(const std::filesystem::path& path, const OpGraph& graph,
                 const StateDict& weights) try {
  Json saved = {{"version", kSavedVersion},
                {"format", graph.format},
                {"opset", graph.opset},
                {"fixed_inputs", graph.fixed_inputs},
                {"floating", to_string(graph.floating)},
                {"inputs", json_of(graph.inputs, graph.input_ids)},
                {"outputs", json_of(graph.outputs, graph.output_ids)}};
  for (const char* list : {"weights", "constants", "steps"}) saved[list] = Json::array();
  for (const Weight& weight : graph.weights) {
    saved["weights"].push_back({{"name", weight.name},
                                {"id", weight.id},
                                {"is_parameter", weight.is_parameter},
                                {"requires_grad", weight.requires_grad}});
  }
  StateDict tensors = weights;
  for (const Constant& constant : graph.constants) {
    saved["constants"].push_back({{"id", constant.id}, {"is_number", constant.is_number}});
    tensors.emplace_back(constant_name(constant.id), constant.tensor);
  }
  for (const Step& step : graph.steps) saved["steps"].push_back(json_of(step));
  const std::string text = saved.dump();
  // What could not be read again is not written.
  detail::parse_json(path.string(), "a graph", text, {});
  detail::write_safetensors(path, tensors, {{kGraphKey, text}});
} catch (const Json::exception& error) {
  detail::fail(path.string(), "cannot be written: {}", detail::cause_of(error));
}

}  // namespace gnn::importer
