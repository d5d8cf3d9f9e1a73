#include "pipeline/src/parts/run_on_parts.h"

#include <fmt/core.h>
#include <gnn/core/memory.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/reduce.h>
#include <gnn/ranks/ranks.h>

#include "data/internal/fields.h"
#include "pipeline/src/features/part_encoding.h"
#include "pipeline/src/parts/part_inputs.h"
#include "pipeline/src/training/label_problem.h"
#include "pipeline/src/training/training_data.h"

namespace gnn::pipeline {
namespace {

using detail::OwnRows;

struct PreparedPart {
  RunConfig config;
  ModelSpec spec;
  DataPart part;
};

/// For the checks of the whole graph: each mask has a flag for each rank.
GraphDataset with_masks_of_ranks(GraphDataset own) {
  for (const detail::Mask& field : detail::kMasks) {
    Tensor& mask = own.data.*field.second;
    mask = all_gather(tensor({mask.defined() && any(mask).item<bool>()}));
  }
  return own;
}

/// As ModelSpec::fit. The folder keeps the split.
ModelSpec spec_of_parts(const OwnRows& own, const RunConfig& config) {
  const Batch& data = own.dataset.data;
  const ModelRecipe& recipe = model_recipe(config.name_of("model"));
  ModelSpec spec{.encoder = detail::fit_on_parts(own, {.encodes_edges = recipe.takes_edge_features,
                                                       .adds_degrees = recipe.takes_degrees}),
                 .task = own.dataset.task};
  const int64_t outputs = data.y.is_floating()
                              ? data.y.size(1)
                              : std::max(data.num_classes(), std::ssize(own.dataset.class_names));
  spec.outputs = amax(all_gather(tensor({outputs}))).item<int64_t>();
  spec.architecture = architecture_for(spec.encoder, config);
  spec.was_undirected = detail::seems_undirected(own);
  if (spec.task == Task::Regression)
    spec.target_scaling = scaling_of(all_gather(data.y[data.train_mask]));
  return spec;
}

PreparedPart prepare_from_folder(const DataSource& source, std::vector<ConfigLayer> layers,
                                 const SavedRun* saved, const Workplace& workplace) {
  OwnRows own = read_share(source, workplace.on_note);
  require_labels_and_split(with_masks_of_ranks(own.dataset), source);
  if (saved != nullptr) saved->spec.align_labels(own.dataset, workplace.on_note);
  layers.insert(layers.begin(), defaults_for(own.dataset, RunConfig(layers)));
  const RunConfig config(layers);
  const ModelSpec spec = saved != nullptr ? saved->spec : spec_of_parts(own, config);
  explain_inputs(own.dataset, spec, workplace.on_note);
  return {config, spec, encoded_part(spec, own, workplace.precision, workplace.on_note)};
}

PreparedPart prepare_from_whole(DataSource source, std::vector<ConfigLayer> layers,
                                const SavedRun* saved, const Workplace& workplace) {
  GraphDataset dataset = load_training_data(source, saved, workplace.on_note);
  if (dataset.has_many_graphs())
    throw UsageError("--partition cuts one graph, and the ranks divide many graphs without it");
  layers.insert(layers.begin(), defaults_for(dataset, RunConfig(layers)));
  const RunConfig config(layers);
  const ModelSpec spec = saved != nullptr ? saved->spec : ModelSpec::fit(dataset, config);
  explain_inputs(dataset, spec, workplace.on_note);
  return {config, spec,
          encoded_part(spec, std::move(dataset), workplace.precision, workplace.on_note)};
}

void tell_cut(const DataPart& part, const NoteHandler& on_note) {
  const Tensor is_cut =
      (part.sources < part.starts[rank()]) | (part.sources >= part.starts[rank() + 1]);
  const auto counts =
      all_reduce(tensor({sum(is_cut).item<int64_t>(), is_cut.numel()})).to_vector<double>();
  on_note(fmt::format("Each rank holds a part of the graph, and {:.1f} % of the edges are cut",
                      100 * counts[0] / std::max(counts[1], 1.0)));
}

}  // namespace

bool trains_on_parts(const DataSource& source, const TrainingOptions& options, bool is_typed) {
  const bool has_ranks = world_size() > 1;
  if (!options.partition && !(has_ranks && source.is_file() && holds_parts(source.name)))
    return false;
  if (is_typed) refuse_typed_parts(source);
  if (options.shard_features)
    throw UsageError("parts divide the features already, so leave out --shard-features");
  return has_ranks;
}

PreparedRun prepare_run_on_parts(DataSource source, std::vector<ConfigLayer> layers,
                                 const SavedRun* saved, const Workplace& workplace) {
  require_model_of_labels(RunConfig(layers));
  const bool is_folder = source.is_file() && holds_parts(source.name);
  auto [config, spec, part] =
      is_folder ? prepare_from_folder(source, std::move(layers), saved, workplace)
                : prepare_from_whole(std::move(source), std::move(layers), saved, workplace);
  tell_cut(part, workplace.on_note);
  if (spec.encoder.nodes.is_sparse) {
    workplace.on_note(
        "Sparse features are held dense on parts, so dropout draws other masks than in one "
        "process");
  }
  part.rows = placed(part.rows, workplace.device, workplace.precision);
  Batch data{partitioned_data(part)};
  SideInputs side;
  if (!config.fanout().empty()) side.part = std::make_shared<const DataPart>(part);
  part = {};
  empty_cache();
  return {config,
          label_problem(std::move(spec), std::move(data), std::move(side), config.balances())};
}

}  // namespace gnn::pipeline
