#include <fmt/format.h>
#include <gnn/datasets/summary.h>
#include <gnn/datasets/xyz.h>
#include <gnn/importer/import_model.h>

#include "cli/commands.h"
#include "cli/json_output.h"
#include "cli/xyz_info.h"

namespace gnn::cli {
namespace {

Json json_of(const DegreeSummary& degrees) {
  return {{"min", degrees.min},
          {"median", degrees.median},
          {"mean", degrees.mean},
          {"max", degrees.max}};
}

/// A list counts as its numbers, and any other column as one.
int64_t count_features(const std::vector<Column>& columns, int64_t of_array) {
  if (columns.empty()) return of_array;
  int64_t count = 0;
  for (const Column& column : columns)
    count += column.role == ColumnRole::Feature ? column.width : 0;
  return count;
}

Json columns_of(const GraphDataset& dataset) {
  Json all = Json::array();
  for (const auto& [table, columns] :
       {std::pair("edges", &dataset.edge_columns), {"nodes", &dataset.node_columns}}) {
    for (const Column& column : *columns) {
      all.push_back({{"table", table},
                     {"name", column.name},
                     {"role", to_string(column.role)},
                     {"kind", to_string(column.kind)}});
    }
  }
  return all;
}

void print_columns(const Json& columns) {
  constexpr size_t kShown = 200;
  constexpr const char* kLine = "{:<7}{:<9}{:<10}{}\n";
  if (columns.empty()) return;
  fmt::print("\n{}", fmt::format(kLine, "table", "role", "kind", "column"));
  for (size_t i = 0; i < std::min(columns.size(), kShown); ++i) {
    const auto text = [&](const char* key) { return columns[i][key].get<std::string>(); };
    fmt::print(kLine, text("table"), text("role"), text("kind"), json_text(columns[i]["name"]));
  }
  if (columns.size() > kShown)
    fmt::print("and {} more, which --json lists\n", columns.size() - kShown);
}

Json facts_of(const GraphDataset& dataset) {
  const Batch& data = dataset.data;
  const GraphSummary summary = summarize(dataset);
  const std::string rows = dataset.has_many_graphs() ? "_graphs" : "_nodes";
  return {{"nodes", data.num_nodes()},
          {"edges", data.num_edges()},
          {"features", count_features(dataset.node_columns, data.num_features())},
          {"classes", summary.class_counts.size()},
          {"train" + rows, summary.train_count},
          {"val" + rows, summary.val_count},
          {"test" + rows, summary.test_count},
          {"unlabelled" + rows, summary.unlabelled_count},
          {"graphs", data.num_graphs()},
          {"task", data.y.defined() ? to_string(dataset.task) : "none"},
          {"edge_features", count_features(dataset.edge_columns,
                                           data.edge_attr.defined() ? data.edge_attr.size(1) : 0)},
          {"weighted", data.edge_weight.defined()},
          {"undirected", summary.is_undirected},
          {"isolated_nodes", summary.isolated_nodes},
          {"self_loops", summary.self_loops},
          {"duplicate_edges", summary.duplicate_edges},
          {"in_degree", json_of(summary.in_degree)},
          {"out_degree", json_of(summary.out_degree)},
          {"class_counts", summary.class_counts}};
}

std::string class_balance(const Json& counts, const std::vector<std::string>& names) {
  constexpr size_t kShown = 50;
  std::vector<std::string> parts;
  for (size_t i = 0; i < std::min(counts.size(), kShown); ++i) {
    // As JSON, a name cannot send control codes to the terminal.
    parts.push_back(fmt::format("{}: {}", names.empty() ? std::to_string(i) : json_text(names[i]),
                                counts[i].dump()));
  }
  if (counts.size() > kShown) parts.push_back(fmt::format("and {} more", counts.size() - kShown));
  return parts.empty() ? "none" : fmt::format("{}", fmt::join(parts, ", "));
}

std::string plainly(const Json& fact, const GraphDataset& dataset) {
  if (fact.is_array()) return class_balance(fact, dataset.class_names);
  if (fact.is_boolean()) return fact ? "yes" : "no";
  if (!fact.is_object()) return fact.is_string() ? fact.get<std::string>() : fact.dump();
  return fmt::format("min {}, median {}, mean {:.2f}, max {}", fact["min"].dump(),
                     fact["median"].dump(), fact["mean"].get<double>(), fact["max"].dump());
}

}  // namespace

void info(const Flags& flags) {
  const auto& name = std::get<std::string>(flags.settings.values.at("data.name"));
  if (is_xyz_path(name)) return xyz_info(name, flags);
  if (is_model_file(name)) return model_info(name, flags.json);
  if (is_potential_file(name)) return potential_info(name, flags.json);
  const AnyDataset any = load_any_dataset(flags.settings);
  if (const auto* tables = std::get_if<RelatedTables>(&any)) return typed_info(*tables, flags.json);
  if (const auto* graph = std::get_if<KnowledgeGraph>(&any)) return typed_info(*graph, flags.json);
  const auto& dataset = std::get<GraphDataset>(any);
  Json facts = facts_of(dataset);
  if (flags.json) {
    facts["class_names"] = dataset.class_names;
    facts["columns"] = columns_of(dataset);
    facts["notes"] = dataset.notes;
    return fmt::print("{}\n", json_text(facts));
  }
  for (const auto& fact : facts.items()) {
    fmt::print("{:<19}{}\n", fact.key(), plainly(fact.value(), dataset));
  }
  print_columns(columns_of(dataset));
}

}  // namespace gnn::cli
