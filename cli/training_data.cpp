#include "cli/training_data.h"

#include <fmt/core.h>
#include <gnn/data/data_loader.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "cli/notice.h"

namespace gnn::cli {
namespace {

nlohmann::json defaults_for_many_graphs(const std::string& model) {
  nlohmann::json values = {
      {"model", {{"name", model}, {"hidden", model == "gin" ? 32 : 64}}},
      {"optimizer", {{"lr", model == "gine" ? 0.001 : 0.01}, {"weight_decay", 0}}},
      {"epochs", 100},
      {"batch_size", 32}};
  if (model != "gine") values["schedule"] = {{"name", "step"}, {"step_size", 20}, {"gamma", 0.5}};
  return values;
}

Tensor labels_of(const Batch& batch) { return batch.y; }
Tensor labels_of(const SampledBatch& batch) { return batch.y.slice(0, 0, batch.batch_size); }

template <class Loader>
FitPlan batches_of(Loader loader, const Network& network) {
  return {.batches = [loader = std::move(loader), &network](const TakeStep& take_step) mutable {
    for (const auto& batch : loader) {
      const Tensor labels = labels_of(batch);
      // The loss is a mean over the labels that are known, and not over the rows.
      std::optional<BatchShareGuard> share;
      if (world_size() > 1 && labels.is_floating())
        share.emplace(sum(~isnan(labels)).item<int64_t>());
      take_step([&] { return network.loss(network.forward(batch), labels); });
    }
  }};
}

}  // namespace

void require_labels_and_split(const GraphDataset& dataset, const DataSource& source) {
  const Batch& data = dataset.data;
  if (!data.y.defined()) {
    throw Error(fmt::format("{}: has no labels to train on{}", source.name,
                            dataset.has_many_graphs()
                                ? ""
                                : "; give a table of them with --nodes FILE --label COLUMN, or an "
                                  "array named y"));
  }
  for (const auto& [mask, part] : {std::pair(data.train_mask, "training"),
                                   {data.val_mask, "validation"},
                                   {data.test_mask, "test"}}) {
    if (any(mask).item<bool>()) continue;
    throw Error(fmt::format("{}: the {} split has no labelled {}", source.name, part,
                            dataset.has_many_graphs() ? "graph" : "node"));
  }
}

ConfigLayer defaults_for(const DataShape& shape, const RunConfig& given) {
  const std::string model = given.name_of("model");
  const bool samples = !given.fanout().empty();
  nlohmann::json values = nlohmann::json::object();
  if (shape.has_many_graphs) {
    if (samples) throw UsageError("--fanout samples within one graph, and this data has many");
    values = defaults_for_many_graphs(given.names_model()                       ? model
                                      : shape.edges.kind == Columns::Categories ? "gine"
                                                                                : "gin");
  } else if (!samples && given.batch_size()) {
    throw UsageError("with one graph, --batch-size needs --fanout, such as --fanout 10,10");
  } else if (samples || given.data_source().is_file()) {
    if (model == "gcn" || model == "sage") values["model"]["hidden"] = 64;
    if (samples) values["batch_size"] = 1024;
  }
  return {"the defaults", values};
}

void explain_inputs(const GraphDataset& dataset, const DataShape& shape, const RunConfig& config) {
  if (shape.nodes.kind == Columns::NodeIds || shape.nodes.kind == Columns::Degrees) {
    notice(fmt::format("There are no features, so an embedding is trained for each {}\n",
                       shape.has_many_graphs ? "degree" : "node"));
  }
  if (world_size() > 1 && !shape.has_many_graphs && config.fanout().empty()) {
    notice("Every rank computes the whole graph, which saves no time; --fanout divides the work\n");
  }
  const std::string model = config.name_of("model");
  if (dataset.data.edge_weight.defined() && !(shape.has_edge_weights && model == "gcn")) {
    notice("The edge weights are left out: only gcn takes them, and only if none is negative\n");
  }
  if (dataset.data.edge_attr.defined() && model != "gine") {
    notice("The edge features are left out: only gine takes them, on many graphs\n");
  }
}

Parameter sharded_features(const GraphDataset& dataset, const DataShape& shape, Device device,
                           const Precision& precision) {
  if (!dataset.own_features.defined()) return {};
  if (shape.has_many_graphs) throw UsageError("--shard-features is for one graph, not many");
  Parameter table = Parameter::from_own_rows(
      shape.prepare_own_features(dataset).to(precision.compute.autocast.value_or(DType::Float32)),
      dataset.data.num_nodes(), /*stays_on_host=*/true);
  table.requires_grad_(false);
  table.to(device);
  return table;
}

FitPlan steps_for(const Network& network, const Batch& data, const RunConfig& config) {
  const int64_t batch_size = config.batch_size().value_or(1);
  if (data.ptr.defined()) {
    return batches_of(DataLoader(data[data.train_mask],
                                 {.batch_size = batch_size, .shuffle = true, .distributed = true}),
                      network);
  }
  if (!config.fanout().empty()) {
    const Data graph{
        .x = data.x, .edge_index = data.edge_index, .edge_weight = data.edge_weight, .y = data.y};
    return batches_of(NeighborLoader(graph, {.num_neighbors = config.fanout(),
                                             .input_nodes = data.train_mask,
                                             .batch_size = batch_size,
                                             .shuffle = true,
                                             .distributed = true}),
                      network);
  }
  return {.loss =
              [&, labels = data.y[data.train_mask]] {
                return network.loss(network.forward(data)[data.train_mask], labels);
              },
          .is_static = true};
}

}  // namespace gnn::cli
