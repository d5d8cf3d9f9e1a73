#include <fmt/format.h>
#include <gnn/importer/import_model.h>

#include <set>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "importer/src/program.h"
#include "importer/src/readers/readers.h"
#include "io/internal/archive.h"
#include "io/internal/file.h"

namespace gnn {
namespace {

using namespace importer;

enum class Format { Pt2, Onnx, Saved, Unknown };

Format format_of(const std::filesystem::path& path) {
  const std::string start = detail::file_start(path);
  if (start.starts_with(detail::kZipMagic)) return Format::Pt2;
  if (start.size() > 8 && start[8] == '{' && start[7] == 0) return Format::Saved;
  // ONNX has no magic number, but writers put its version first.
  return start.starts_with('\x08') ? Format::Onnx : Format::Unknown;
}

OpGraph read_graph(const std::filesystem::path& path) try {
  switch (format_of(path)) {
    case Format::Pt2: return read_pt2(path);
    case Format::Onnx: return read_onnx(path);
    case Format::Saved: return read_saved(path);
    default:
      detail::fail(
          path.string(),
          "is no file of torch.export.save, ONNX or ImportedModel::save: it starts with {}",
          detail::excerpt(detail::file_start(path)));
  }
} catch (const std::bad_alloc&) {
  detail::throw_no_room_to_read(path);
}

}  // namespace

ImportedModel::ImportedModel(std::shared_ptr<const Program> program,
                             const std::vector<Tensor>& weights)
    : program_(std::move(program)) {
  std::map<Id, Parameter> tied;
  for (size_t i = 0; const Weight& weight : program_->graph().weights) {
    const Tensor& value = weights[i++];
    if (!weight.is_parameter) {
      weights_.emplace_back([&held = add_statistic(weight.name, value)] { return held; });
      continue;
    }
    Parameter& parameter = tied[weight.id];
    if (!parameter.defined()) parameter = Parameter(value);
    adopt_parameter(weight.name, parameter).requires_grad_(weight.requires_grad);
    weights_.emplace_back([parameter] { return parameter.data(); });
  }
  eval();
}

const std::vector<ModelPort>& ImportedModel::inputs() const { return program_->graph().inputs; }
const std::vector<ModelPort>& ImportedModel::outputs() const { return program_->graph().outputs; }

std::vector<Tensor> ImportedModel::forward_all(const std::vector<Tensor>& given) const {
  std::vector<Tensor> weights;
  weights.reserve(weights_.size());
  for (const auto& weight : weights_) weights.push_back(weight());
  return program_->run(given, weights, training());
}

StateDict ImportedModel::forward_named(const StateDict& given) const {
  std::vector<Tensor> in_order;
  std::vector<std::string> missing, names;
  for (const ModelPort& port : inputs()) {
    const auto found = std::ranges::find(given, port.name, &StateDict::value_type::first);
    if (found != given.end()) in_order.push_back(found->second);
    if (found == given.end()) missing.push_back(detail::excerpt(port.name));
  }
  for (const auto& entry : given) names.push_back(detail::excerpt(entry.first));
  GNN_CHECK(missing.empty(), "ImportedModel", "lacks the inputs {}; it was given {}",
            fmt::join(missing, ", "),
            names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
  for (const auto& [name, value] : given) {
    const auto fixed = program_->graph().fixed_inputs.find(name);
    if (fixed == program_->graph().fixed_inputs.end()) continue;
    // It may have been given in fp32.
    GNN_CHECK(value.numel() == 1 && value.item<float>() == static_cast<float>(fixed->second),
              "ImportedModel", "the input {} was fixed at {} by the export; give it a Dim there",
              detail::excerpt(name), fixed->second);
  }
  StateDict named;
  for (const Tensor& out : forward_all(in_order))
    named.emplace_back(outputs()[named.size()].name, out);
  return named;
}

Tensor ImportedModel::only_output(const std::vector<Tensor>& all) {
  GNN_CHECK(all.size() == 1, "ImportedModel", "has {} outputs; forward_all returns them",
            all.size());
  return all[0];
}

void ImportedModel::save(const std::filesystem::path& path) const {
  write_saved(path, program_->graph(), state_dict());
}

std::shared_ptr<ImportedModel> import_model(const std::filesystem::path& path) {
  OpGraph graph = read_graph(path);
  std::vector<Tensor> weights;
  weights.reserve(graph.weights.size());
  for (Weight& weight : graph.weights) weights.push_back(std::exchange(weight.tensor, {}));
  return std::make_shared<ImportedModel>(std::make_shared<Program>(path.string(), std::move(graph)),
                                         weights);
}

bool is_model_file(const std::filesystem::path& path) {
  const std::string name = detail::lower_case(path.string());
  if (name.ends_with(".pt2") || name.ends_with(".onnx")) return true;
  if (std::error_code error; !std::filesystem::is_regular_file(path, error)) return false;
  const Format format = format_of(path);
  if (format == Format::Saved) return is_saved_model(path);
  if (format != Format::Pt2) return format == Format::Onnx;
  return std::ranges::any_of(detail::Archive(path).names(), [](const std::string& member) {
    return member.ends_with("/archive_format");
  });
}

ModelSummary summarize_model(const std::filesystem::path& path) {
  const OpGraph graph = read_graph(path);
  ModelSummary summary{
      graph.format,       graph.inputs,      graph.outputs, {}, std::ssize(graph.steps),
      missing_ops(graph), graph.fixed_inputs};
  std::set<Id> seen;
  for (const Weight& weight : graph.weights) {
    if (weight.is_parameter && seen.insert(weight.id).second)
      summary.parameters.emplace_back(weight.name, weight.tensor.shape());
  }
  return summary;
}

}  // namespace gnn
