// Builds potentials from the weights of PyG and of SchNetPack.

#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/potentials/painn.h>
#include <gnn/potentials/schnet.h>

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {
namespace {

using namespace detail;

/// Another library's tensors. Those that are not taken out become the model's parameters, so one
/// that stands for something that we lack is refused.
class ForeignWeights {
 public:
  ForeignWeights(const char* op, const StateDict& state) : op_(op) {
    for (const auto& [name, value] : state) tensors_[name] = value.to(Device());
  }

  bool has(const std::string& name) const { return tensors_.contains(name); }

  const Tensor& matrix(const std::string& name) const {
    const Tensor& value = get(name);
    GNN_CHECK(value.dim() == 2 && value.is_floating(), op_,
              "'{}' must be a floating matrix, got {}", name, describe(value));
    return value;
  }

  std::vector<double> take(const std::string& name) {
    std::vector<double> values = get(name).to_vector<double>();
    GNN_CHECK(!values.empty(), op_, "'{}' is empty", name);
    tensors_.erase(name);
    return values;
  }

  void drop(std::string_view prefix) {
    std::erase_if(tensors_, [&](const auto& entry) { return entry.first.starts_with(prefix); });
  }

  void rename(std::string_view from, const std::string& to) {
    std::map<std::string, Tensor> renamed;
    for (const auto& [name, value] : tensors_)
      renamed[name.starts_with(from) ? to + name.substr(from.size()) : name] = value;
    tensors_ = std::move(renamed);
  }

  /// How many interactions have a tensor whose name ends in this way.
  int64_t count_interactions(std::string_view ending) const {
    int64_t count = 0;
    while (has(fmt::format("interactions.{}.{}", count, ending))) ++count;
    return count;
  }

  /// Takes out `name`, which must hold first + k · step.
  void take_evenly_spaced(const std::string& name, double first, double step) {
    const std::vector<double> values = take(name);
    const double largest = first + step * static_cast<double>(values.size());
    for (size_t k = 0; k < values.size(); ++k) {
      GNN_CHECK(std::abs(values[k] - first - step * static_cast<double>(k)) <= 1e-5 * largest, op_,
                "'{}' is not that of evenly spaced Gaussians from 0 to the cutoff", name);
    }
  }

  /// `offsets` has one for each row of the embedding. The model knows no further elements.
  void load_into(Potential& model, const std::vector<double>& offsets) {
    const Tensor table = matrix("embedding.weight");
    const int64_t rows = model.get_parameter("embedding.weight").shape()[0];
    const int64_t known = std::min(rows, table.size(0));
    tensors_["embedding.weight"] =
        cat({table.slice(0, 0, known), zeros({rows - known, table.size(1)}, table.dtype())});
    model.to(table.dtype());
    StateDict state(tensors_.begin(), tensors_.end());
    for (const auto& buffer : model.named_buffers()) state.push_back(buffer);
    model.load_state_dict(state);
    std::map<int64_t, double> by_number;
    for (int64_t z = 0; z < std::min(known, std::ssize(offsets)); ++z) by_number[z] = offsets[z];
    model.set_offsets(by_number);
    model.eval();
  }

 private:
  const Tensor& get(const std::string& name) const {
    GNN_CHECK(has(name), op_, "the weights have no '{}', so they are of another model", name);
    return tensors_.at(name);
  }

  const char* op_;
  std::map<std::string, Tensor> tensors_;
};

}  // namespace

std::unique_ptr<SchNet> SchNet::from_pyg(const StateDict& state) {
  ForeignWeights weights("SchNet::from_pyg", state);
  const Shape table = weights.matrix("embedding.weight").shape();
  const Shape filter = weights.matrix("interactions.0.mlp.0.weight").shape();
  const std::vector<double> centres = weights.take("distance_expansion.offset");
  auto model = std::make_unique<SchNet>(Options{
      table[1], filter[0], weights.count_interactions("lin.weight"), filter[1], centres.back()});
  // These are second names of `mlp`.
  for (int64_t i = 0; i < model->num_layers(); ++i)
    weights.drop(fmt::format("interactions.{}.conv.nn.", i));
  weights.drop("initial_atomref");
  weights.load_into(*model, weights.has("atomref.weight") ? weights.take("atomref.weight")
                                                          : std::vector<double>(table[0]));
  return model;
}

std::unique_ptr<PaiNN> PaiNN::from_schnetpack(const StateDict& state, double energy_unit) {
  constexpr const char* kOp = "PaiNN::from_schnetpack";
  ForeignWeights weights(kOp, state);
  const Shape table = weights.matrix("representation.embedding.weight").shape();
  const int64_t gaussians = weights.matrix("representation.filter_net.weight").size(1);
  const double cutoff = weights.take("representation.cutoff_fn.cutoff").front();
  const double step = cutoff / static_cast<double>(gaussians - 1);
  weights.take_evenly_spaced("representation.radial_basis.offsets", 0, step);
  weights.take_evenly_spaced("representation.radial_basis.widths", step, 0);
  if (weights.has("representation.cutoff")) weights.take("representation.cutoff");
  weights.rename("representation.", "");
  weights.rename("output_modules.0.", "");

  // AddOffsets has an energy for each element, and a mean for each atom. Those unused are 0.
  std::vector<double> offsets(table[0]);
  for (const auto& [name, value] : state) {
    if (!name.starts_with("postprocessors.")) continue;
    const bool is_mean = name.ends_with(".mean");
    if (!is_mean && !name.ends_with(".atomref")) continue;
    const std::vector<double> terms = weights.take(name);
    if (!is_mean) offsets.resize(std::min(offsets.size(), terms.size()));
    for (size_t z = 0; z < offsets.size(); ++z) offsets[z] += terms[is_mean ? 0 : z] * energy_unit;
  }
  auto model = std::make_unique<PaiNN>(Options{
      table[1], weights.count_interactions("interatomic_context_net.0.weight"), gaussians, cutoff});
  weights.load_into(*model, offsets);
  model->set_scale(energy_unit);
  return model;
}

}  // namespace gnn
