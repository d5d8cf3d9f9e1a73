#include "pipeline/src/saved/saved_run.h"

#include <fmt/core.h>
#include <gnn/datasets/partition.h>
#include <gnn/train/checkpoint.h>

#include <utility>

#include "gnn/internal/base/config.h"
#include "pipeline/src/models/network.h"
#include "pipeline/src/models/registered.h"

namespace gnn::pipeline {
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

bool gives_data_key(const std::vector<ConfigLayer>& layers, std::string_view key) {
  return std::ranges::any_of(layers, [&](const ConfigLayer& layer) {
    detail::Config config(layer.origin, layer.values);
    const nlohmann::json* data = config.find("data");
    if (data == nullptr) return false;
    return data->is_object() ? config.nested("data").find(key) != nullptr : key == "name";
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
  const std::string& model = run.spec.architecture.name;
  if (!run.spec.typed && !run.spec.potential && !is_registered(model)) {
    throw Error(fmt::format(
        "{}: its model '{}' is not built in; open it in a program that calls register_model for it",
        path, model));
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

DataSource SavedRun::data_source(const Settings& given, Use use) const {
  const Schema& schema = spec.encoder.schema;
  std::vector<ConfigLayer> layers = layers_of(given);
  const bool is_other_graph = gives_data_key(layers, "name");
  const bool has_other_nodes = gives_data_key(layers, "nodes");
  ConfigLayer trained = settings;
  nlohmann::json& data = trained.values["data"];
  // The schema has these by now, and other files need not have the columns that they name.
  for (const char* key :
       {"id", "source", "target", "weight", "time", "ignore", "bipartite", "decimal_comma"}) {
    data.erase(key);
  }
  if (has_column(schema.nodes, ColumnRole::Feature)) data.erase("features");
  if (is_other_graph && !has_nameless_ends(schema)) data.erase("header");
  if (use == Use::Predicting && spec.typed) {
    // A folder's schema names its label, and recommendations need no ratings.
    data.erase("label");
    if (is_other_graph && !has_column(schema.nodes, ColumnRole::Feature)) data.erase("nodes");
  } else if (use == Use::Predicting) {
    if (is_other_graph || has_other_nodes) data.erase("label");
    if (is_other_graph) {
      for (const char* key : {"nodes", "task", "split"}) data.erase(key);
      if (!has_other_nodes) data.erase("features");
    }
  }
  layers.insert(layers.begin(), trained);
  // A folder of parts has the node table within it.
  if (is_other_graph && holds_parts(RunConfig(layers).data_source().name)) {
    for (const char* key : {"nodes", "label", "features"}) layers[0].values["data"].erase(key);
  }
  DataSource source = RunConfig(layers).data_source();
  source.options.skip_labels = use == Use::Predicting;
  if (spec.typed) {
    const auto name_of = [](const std::filesystem::path& file) { return file.filename(); };
    if (name_of(source.schema_file) != name_of(RunConfig({settings}).data_source().schema_file))
      throw UsageError("--schema cannot change: the checkpoint has that of its training");
    read_alike(source);
    return source;
  }
  source.options.schema = schema;
  if (use == Use::Scoring && source.is_file()) source.options.task = spec.task;
  return source;
}

void SavedRun::read_alike(DataSource& source) const {
  using Layout = DataSource::Layout;
  const TypedSpec& typed = spec.typed_spec();
  const auto [layout, what] =
      typed.target == TypedSpec::Target::Triples ? std::pair(Layout::Triples, "a folder of triples")
      : typed.schema.empty() ? std::pair(Layout::Graph, "the links of one graph")
                             : std::pair(Layout::Tables, "a folder of related tables");
  if (source.is_file() && !std::filesystem::exists(source.name))
    throw Error(fmt::format("{}: there is no such file or folder", source.name));
  source.related.schema = typed.schema;
  if (source.layout() != layout)
    throw UsageError(
        fmt::format("{}: is not what the model was trained on, {}", source.name, what));
  if (source.predicts_links && !typed.predicts_links())
    throw UsageError("--task link and --relation do not apply: the model predicts a column");
  source.predicts_links = typed.predicts_links();
  if (source.predicts_links && std::cmp_not_equal(source.options.split, typed.split_seed))
    throw UsageError("--split cannot change: the model was trained on the links of its own");
  if (!typed.predicts_links()) source.options.task = spec.task;
  if (layout == Layout::Graph) {
    source.options.schema = spec.encoder.schema;
    source.is_two_sided = typed.tables.size() == 2;
  } else if (layout == Layout::Tables) {
    for (const TypedSpec::Table& table : typed.tables)
      source.related.trained[table.name] = table.encoder.schema;
  }
}

ComputeOptions SavedRun::compute(const ComputeOptions& given) const {
  Settings chosen;
  chosen.set(given);
  return RunConfig({settings, layers_of(chosen).back()}).compute();
}

}  // namespace gnn::pipeline
