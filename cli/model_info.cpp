#include <fmt/format.h>
#include <gnn/importer/import_model.h>

#include <numeric>

#include "cli/commands.h"
#include "cli/json_output.h"

namespace gnn::cli {
namespace {

int64_t count_of(const Shape& shape) {
  return std::reduce(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

/// A size is a number if it is fixed, and else its name or null.
Json json_of(const std::vector<ModelPort>& ports) {
  Json all = Json::array();
  for (const ModelPort& port : ports) {
    Json shape = port.shape ? Json::array() : Json();
    for (const auto& [min, max, name] : port.shape.value_or(std::vector<ModelPort::Size>()))
      shape.push_back(min == max ? Json(min) : name.empty() ? Json() : Json(name));
    all.push_back({{"name", port.name}, {"dtype", to_string(port.dtype)}, {"shape", shape}});
  }
  return all;
}

}  // namespace

void model_info(const std::string& path, bool as_json) {
  const ModelSummary model = summarize_model(path);
  int64_t numbers = 0;
  Json tensors = Json::array();
  for (const auto& [name, shape] : model.parameters) {
    numbers += count_of(shape);
    tensors.push_back({{"name", name}, {"shape", shape}});
  }
  if (as_json) {
    return fmt::print("{}\n", json_text({{"format", model.format},
                                         {"inputs", json_of(model.inputs)},
                                         {"fixed_inputs", model.fixed_inputs},
                                         {"outputs", json_of(model.outputs)},
                                         {"parameters", numbers},
                                         {"parameter_tensors", tensors},
                                         {"ops", model.op_count},
                                         {"missing_ops", model.missing_ops}}));
  }
  // As JSON, a name cannot send control codes to the terminal.
  const auto line = [](std::string_view key, const std::string& text) {
    fmt::print("{:<13}{}\n", key, text);
  };
  line("format", model.format);
  for (const ModelPort& port : model.inputs)
    line("input", json_text(port.name) + "  " + to_string(port));
  for (const auto& [name, value] : model.fixed_inputs)
    line("fixed input", fmt::format("{}  {}", json_text(name), value));
  for (const ModelPort& port : model.outputs)
    line("output", json_text(port.name) + "  " + to_string(port));
  line("ops", std::to_string(model.op_count));
  if (model.missing_ops.empty()) line("missing ops", "none");
  for (const std::string& op : model.missing_ops) line("missing op", json_text(op));
  line("parameters", fmt::format("{} in {} tensors", numbers, model.parameters.size()));
  for (const auto& [name, shape] : model.parameters)
    line("", json_text(name) + "  " + to_string(shape));
}

}  // namespace gnn::cli
