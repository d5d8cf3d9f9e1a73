#include "bindings/lammps/force_field.h"

#include <fmt/format.h>
#include <gnn/backprop/grad.h>
#include <gnn/core/require.h>
#include <gnn/core/runtime.h>
#include <gnn/importer/import_model.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/reduce.h>
#include <gnn/pipeline/predictor.h>

#include <charconv>
#include <cmath>
#include <set>
#include <sstream>

namespace gnn::lammps {

struct ForceField::Model {
  std::string name;
  double cutoff;
  int64_t layers;
  AtomUnits units;
  /// If empty, it takes any.
  std::set<int64_t> elements;
  Device device;
  Precision precision;
  /// [N] or [N, 1], from z, the edges and their vectors in float64.
  std::function<Tensor(const Tensor&, const EdgeIndex&, const Tensor&)> atom_energies;
  bool takes_half_list = false;
};

namespace {

using Model = ForceField::Model;

constexpr const char* kStyle = "pair_style gnn";
constexpr const char* kComputeKeywords[] = {"device", "precision"};
/// What a checkpoint records, and an imported model does not.
constexpr const char* kModelKeywords[] = {"cutoff", "layers", "energy_unit", "length_unit",
                                          "elements"};
constexpr const char* kInputs[] = {"z", "edge_index", "edge_vectors"};
constexpr int64_t kMaxLayers = 32;

template <size_t Count>
bool is_among(const std::string& word, const char* const (&words)[Count]) {
  return std::find(words, words + Count, word) != words + Count;
}

std::optional<std::string> value_of(const Keywords& keywords, const char* key) {
  const auto found = keywords.find(key);
  return found != keywords.end() ? std::optional(found->second) : std::nullopt;
}

template <class Number>
Number positive_number(const Keywords& keywords, const char* key) {
  const std::string& text = keywords.at(key);
  Number value = 0;
  const char* end = text.data() + text.size();
  const bool is_whole_text = std::from_chars(text.data(), end, value).ptr == end;
  require(is_whole_text && value > 0 && std::isfinite(value), kStyle,
          "{} must be a positive {}, got '{}'", key,
          std::is_integral_v<Number> ? "integer" : "number", text);
  return value;
}

int64_t element_named(const std::string& symbol) {
  const std::optional<int64_t> z = atomic_number(symbol);
  if (!z) throw Error(fmt::format("{}: '{}' is no element's symbol", kStyle, symbol));
  return *z;
}

Model open_checkpoint(const std::string& path, const Keywords& keywords, ComputeOptions compute) {
  for (const char* key : kModelKeywords)
    require(!keywords.contains(key), kStyle, "{} does not apply to a checkpoint, which has its own",
            key);
  Predictor predictor(path, {.compute = compute});
  require(predictor.predicts_forces(), path, "is no potential: it was not trained on atoms");
  if (!compute.precision && is_half(predictor.precision().input_type())) {
    compute.precision = "fp32";
    predictor = Predictor(path, {.compute = compute});
  }
  const PotentialSpec& spec = predictor.potential_spec();
  std::set<int64_t> elements;
  for (const auto& entry : predictor.potential().offsets()) elements.insert(entry.first);
  return {spec.model,
          spec.cutoff,
          spec.layers,
          spec.units,
          elements,
          predictor.device(),
          predictor.precision(),
          [predictor](const Tensor& z, const EdgeIndex& edges, const Tensor& vectors) {
            return predictor.potential().atom_energies(z, edges, vectors, EdgeList::Half);
          },
          true};
}

void require_signature(const std::string& path, const ImportedModel& model) {
  const std::vector<ModelPort>& inputs = model.inputs();
  for (const ModelPort& port : inputs) {
    require(is_among(port.name, kInputs), path,
            "has the input '{}', and a potential takes only z, edge_index and edge_vectors",
            port.name);
  }
  require(std::ranges::count(inputs, "edge_vectors", &ModelPort::name) > 0, path,
          "lacks the input edge_vectors, from which the forces follow");
  require(model.outputs().size() == 1, path,
          "has {} outputs, and a potential has one: the energy of each atom",
          model.outputs().size());
}

Model open_imported(const std::string& path, const Keywords& keywords,
                    const ComputeOptions& compute) {
  for (const char* key : {"cutoff", "layers", "energy_unit", "elements"})
    require(keywords.contains(key), kStyle, "an imported model needs the keyword {}", key);
  const AtomUnits units{keywords.at("energy_unit"),
                        value_of(keywords, "length_unit").value_or(AtomUnits().length)};
  Model model{"an imported model",
              positive_number<double>(keywords, "cutoff"),
              positive_number<int64_t>(keywords, "layers"),
              units.canonical(),
              {},
              compute.select_device(),
              compute.select_precision()};
  require(model.layers <= kMaxLayers, kStyle, "layers may be at most {}", kMaxLayers);
  std::istringstream symbols(keywords.at("elements") + ',');
  for (std::string symbol; std::getline(symbols, symbol, ',');)
    model.elements.insert(element_named(symbol));

  const std::shared_ptr<ImportedModel> imported = import_model(path);
  require_signature(path, *imported);
  imported->to(model.device);
  if (compute.precision) {
    imported->to(model.precision.weights.value_or(DType::Float32));
  } else if (imported->outputs()[0].dtype == DType::Float64) {
    model.precision = Precision::fp64();
  }
  imported->requires_grad_(false);
  model.atom_energies = [imported](const Tensor& z, const EdgeIndex& edges, const Tensor& vectors) {
    const StateDict inputs = {
        {"z", z}, {"edge_index", edges.to_tensor()}, {"edge_vectors", vectors}};
    return imported->forward_named(inputs)[0].second;
  };
  return model;
}

double energy_of_style_in_ev(const std::string& unit_style) {
  require(unit_style == "metal" || unit_style == "real", kStyle,
          "the units must be metal or real, got {}", unit_style);
  return AtomUnits{unit_style == "real" ? "kcal/mol" : "eV"}.energy_in_ev();
}

bool are_finite(const std::vector<double>& values) {
  return std::ranges::all_of(values, [](double value) { return std::isfinite(value); });
}

}  // namespace

Keywords parse_keywords(std::span<char* const> words) {
  Keywords keywords;
  for (size_t i = 0; i < words.size(); i += 2) {
    const std::string key = words[i];
    require(
        is_among(key, kComputeKeywords) || is_among(key, kModelKeywords), kStyle,
        "there is no keyword '{}'; it takes {}", key,
        fmt::format("{}, {}", fmt::join(kComputeKeywords, ", "), fmt::join(kModelKeywords, ", ")));
    require(i + 1 < words.size(), kStyle, "{} needs a value", key);
    require(keywords.emplace(key, words[i + 1]).second, kStyle, "{} is given twice", key);
  }
  return keywords;
}

ForceField::ForceField(const std::string& path, const Keywords& keywords,
                       const std::string& unit_style) {
  const double style_energy = energy_of_style_in_ev(unit_style);
  const ComputeOptions compute{value_of(keywords, "device"), value_of(keywords, "precision")};
  require(!is_half(compute.select_precision().input_type()), kStyle,
          "forces in half precision do not conserve energy; take fp32, tf32 or fp64");
  model_ = std::make_shared<Model>(is_model_file(path) ? open_imported(path, keywords, compute)
                                                       : open_checkpoint(path, keywords, compute));
  energy_unit_ = model_->units.energy_in_ev() / style_energy;
  length_unit_ = model_->units.length_in_angstrom();
  shape_ = {model_->cutoff * length_unit_, model_->layers, model_->takes_half_list};
  description_ =
      fmt::format("{}: {} with {} layers and a cutoff of {:g} {}, in {}, on {} in {}", kStyle,
                  model_->name, model_->layers, model_->cutoff, model_->units.length,
                  model_->units.energy, to_string(model_->device), to_string(model_->precision));
}

int64_t ForceField::known_element(const std::string& symbol) const {
  const int64_t z = element_named(symbol);
  if (model_->elements.empty() || model_->elements.contains(z)) return z;
  std::vector<std::string_view> known;
  known.reserve(model_->elements.size());
  for (const int64_t element : model_->elements) known.push_back(element_symbol(element));
  throw Error(fmt::format("{}: the model never saw the element {}; it knows {}", kStyle, symbol,
                          fmt::join(known, ", ")));
}

ForceField::Result ForceField::compute(const LocalGraph& graph, int threads) const {
  if (graph.num_own == 0) return {};
  set_num_threads(threads);
  const PrecisionGuard precision(model_->precision.compute);
  const Device device = model_->device;
  const int64_t nodes = std::ssize(graph.z), edges = std::ssize(graph.sources);
  const Tensor vectors = tensor(graph.vectors, {edges, 3}).to(device).requires_grad_();
  const Tensor ends = stack({tensor(graph.sources), tensor(graph.targets)});
  const Tensor all = model_->atom_energies(
      tensor(graph.z).to(device), EdgeIndex(ends, nodes).to(device), vectors / length_unit_);
  require(all.shape() == Shape{nodes} || all.shape() == Shape{nodes, 1}, kStyle,
          "the model gave {}, and must give an energy for each of {} atoms", all, nodes);
  const Tensor own = all.slice(0, 0, graph.num_own).to(DType::Float64) * energy_unit_;
  Result result{own.to_vector<double>()};
  if (edges > 0) result.gradients = grad(sum(own), vectors).to_vector<double>();
  require(are_finite(result.energies) && are_finite(result.gradients), kStyle,
          "the model gave an energy or a force that is NaN or infinite");
  return result;
}

}  // namespace gnn::lammps
