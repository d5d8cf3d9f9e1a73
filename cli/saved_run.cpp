#include "cli/saved_run.h"

#include <fmt/core.h>

#include "cli/notice.h"
#include "cli/recipe.h"
#include "cli/training_data.h"

namespace gnn::cli {
namespace {

/// Beside the settings, in the config of a checkpoint.
constexpr const char *kSpecKey = "model_spec", *kFirstSpecKey = "data_shape";

bool has_column(const std::vector<ColumnType>& columns, ColumnRole role) {
  return std::ranges::count(columns, role, &ColumnType::role) > 0;
}

/// With no name to know it by, only the flag tells whether a first row is the header.
bool has_nameless_ends(const Schema& schema) {
  return std::ranges::any_of(schema.edges, [](const ColumnType& column) {
    return column.role == ColumnRole::Source && column.name == "0" && column.kind == ColumnKind::Id;
  });
}

}  // namespace

SavedRun SavedRun::read(const std::string& path) {
  nlohmann::json values = nlohmann::json::parse(checkpoint_config(path), nullptr, false);
  if (!values.contains("data") || !(values.contains(kSpecKey) || values.contains(kFirstSpecKey))) {
    throw Error(fmt::format(
        "{}: its config names no data, so it was not saved by gnn train; load it in the program "
        "that saved it",
        path));
  }
  const bool is_first_release = !values.contains(kSpecKey);
  const char* key = is_first_release ? kFirstSpecKey : kSpecKey;
  const nlohmann::json spec = std::move(values[key]);
  values.erase(key);
  SavedRun run{path, {path, values}};
  try {
    run.spec = is_first_release ? spec_of_first_release(spec, RunConfig({run.settings}))
                                : ModelSpec::from_json(spec);
  } catch (const std::exception& error) {
    throw Error(fmt::format("{}: its {} cannot be read: {}", path, key, error.what()));
  }
  if (is_first_release) {
    const Network network(run.spec);
    if (!network.holds_input_scalings()) return run;
    load_weights(path, network.module());
    network.copy_input_scalings_to(run.spec.encoder);
  }
  return run;
}

std::string SavedRun::text_of(const RunConfig& config, const ModelSpec& spec) {
  Json saved = config.json();
  // These two belong to a machine.
  saved.erase("device");
  saved.erase("threads");
  const std::string text = json_text(saved, 2);
  return fmt::format("{},\n  \"{}\": {}\n}}", text.substr(0, text.rfind('\n')), kSpecKey,
                     spec.to_json());
}

DataSource SavedRun::data_source(const nlohmann::json& flags, Use use) const {
  const Schema& schema = spec.encoder.schema;
  const bool is_other_graph = flags.contains("/data/name"_json_pointer);
  ConfigLayer trained = settings;
  nlohmann::json& data = trained.values["data"];
  // The schema has these by now, and other files need not have the columns that they name.
  for (const char* key :
       {"id", "source", "target", "weight", "time", "ignore", "bipartite", "decimal_comma"}) {
    data.erase(key);
  }
  if (has_column(schema.nodes, ColumnRole::Feature)) data.erase("features");
  if (is_other_graph && !has_nameless_ends(schema)) data.erase("header");
  if (use == Use::Predicting) {
    if (is_other_graph || flags.contains("/data/nodes"_json_pointer)) data.erase("label");
    if (is_other_graph) {
      for (const char* key : {"nodes", "task", "split"}) data.erase(key);
      if (!flags.contains("/data/nodes"_json_pointer)) data.erase("features");
    }
  }
  DataSource source = RunConfig({trained, ConfigLayer::of_flags({}, flags)}).data_source();
  source.options.schema = schema;
  source.options.skip_labels = use == Use::Predicting;
  if (use == Use::Scoring && source.is_file()) source.options.task = spec.task;
  return source;
}

SavedModel::SavedModel(const SavedRun& run, const ComputeFlags& compute, SavedWeights which)
    : spec(run.spec),
      config({run.settings, ConfigLayer::of_flags(compute)}),
      precision(config.compute().select_precision()),
      device(config.compute().select_device()),
      network(spec) {
  load_weights(run.path, network.module(), which);
  network.module().eval();
}

Batch SavedModel::place_with(const GraphDataset& dataset) {
  const std::string& name = spec.architecture.name;
  if (spec.encoder.keeps_edge_weights && (name == "gcn" || name == "edge_sage") &&
      !dataset.data.edge_weight.defined()) {
    notice("The model was trained with edge weights, and this data has none, so each is 1\n");
  }
  network.module().to(device);
  network.module().to(precision.weights.value_or(DType::Float32));
  const EncodedGraph encoded = spec.encode(dataset);
  network.use(side_inputs(spec, encoded, device, precision));
  return placed(encoded.data, device, precision);
}

}  // namespace gnn::cli
