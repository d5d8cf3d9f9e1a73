// From related tables, a list of links or triples to a Problem.

#include <fmt/format.h>
#include <gnn/ops/reduce.h>

#include <sstream>

#include "datasets/internal/undirected.h"
#include "io/internal/table/unicode.h"
#include "pipeline/src/links/ids.h"
#include "pipeline/src/links/link_times.h"
#include "pipeline/src/training/label_problem.h"
#include "pipeline/src/training/link_problem.h"
#include "pipeline/src/training/training_data.h"
#include "pipeline/src/training/triple_problem.h"
#include "pipeline/src/training/typed_settings.h"

namespace gnn::pipeline {
namespace {

struct Request {
  const DataSource& source;
  const std::vector<ConfigLayer>& layers;
  /// Null for a new run.
  const SavedRun* saved;
  const Workplace& workplace;

  RunConfig config_for(const TypedTask& task) const {
    const RunConfig given(layers);
    refuse_unusable_settings(task.target, given);
    std::vector<ConfigLayer> all = layers;
    all.insert(all.begin(), defaults_for(task, given));
    return RunConfig(all);
  }
};

Architecture typed_architecture(const RunConfig& config) {
  const std::string name = config.name_of("model");
  const bool has_weights = name == "sage" || name == "gcn";
  return {.name = name,
          .hidden = config.json()["model"]["hidden"],
          .layers = has_weights || name == "lightgcn" ? 2 : 0,
          .dropout = has_weights ? 0.3 : 0.0};
}

/// All tables and relations. Each table that has ids gets an embedding.
TypedSpec spec_of_tables(const RelatedTables& data) {
  TypedSpec spec{.schema = data.schema};
  for (const NodeTable& table : data.tables) {
    FeatureEncoder encoder = FeatureEncoder::fit(table.rows, {.encodes_edges = false});
    if (encoder.nodes.form == FeatureEncoding::Form::NodeIds) encoder.nodes = {};
    spec.tables.push_back({table.name, std::move(encoder), table.rows.node_ids});
  }
  for (const Relation& relation : data.relations) spec.relations.push_back(relation.type);
  return spec;
}

ModelSpec spec_of_column(const RelatedTables& data, const GraphDataset& labelled,
                         const RunConfig& config) {
  ModelSpec spec = ModelSpec::fit(labelled, config);
  spec.architecture = typed_architecture(config);
  // The tables' own encoders prepare the features.
  spec.encoder = {.schema = spec.encoder.schema};
  TypedSpec& typed = spec.typed.emplace(spec_of_tables(data));
  typed.place = typed.place_of(data.label_table);
  TypedSpec::Table& table = typed.tables[typed.place];
  const bool refers_to_itself = std::ranges::any_of(typed.relations, [&](const EdgeType& type) {
    return type.source == table.name && type.target == table.name;
  });
  // With its own embedding at hand, a training row would learn its label by heart.
  if (table.has_features() || !refers_to_itself) table.ids.clear();
  return spec;
}

PreparedRun prepare_column(const RelatedTables& data, const Request& request) {
  const auto& [device, precision, on_note] = request.workplace;
  const RunConfig config = request.config_for({TypedSpec::Target::Column});
  GraphDataset rows = data.table(data.label_table).rows;
  // The saved split goes by these.
  rows.node_ids = lasting_ids(data, data.table(data.label_table));
  require_labels_and_split(rows, request.source);
  ModelSpec spec =
      request.saved != nullptr ? request.saved->spec : spec_of_column(data, rows, config);
  const TypedSpec& typed = spec.typed_spec();
  if (typed.tables[typed.place].name != data.label_table) {
    throw Error(fmt::format("the model predicts a column of the table {}",
                            detail::in_quotes(typed.tables[typed.place].name)));
  }
  if (request.saved != nullptr) spec.align_labels(rows, on_note);
  SideInputs side{.tables = TypedInputs::of(typed, data, device, precision, on_note)};
  return {config,
          label_problem(std::move(spec), rows.data.to(device), std::move(side), config.balances())};
}

const Relation& relation_to_predict(const RelatedTables& data, const Request& request) {
  if (request.saved != nullptr)
    return predicted_relation(request.saved->spec.typed_spec(), data, request.source.relation);
  if (!request.source.relation.empty()) return data.relation(request.source.relation);
  std::vector<const Relation*> choices;
  std::string names;
  for (const Relation& relation : data.relations) {
    if (relation.y.defined()) return relation;
    if (relation.is_join_table()) choices.push_back(&relation);
    names += (names.empty() ? "" : ", ") + detail::in_quotes(relation.name());
  }
  if (choices.size() == 1) return *choices[0];
  for (const NodeTable& table : data.tables) {
    if (std::ranges::count(data.relations, table.name, &Relation::table) == 2)
      names += ", " + detail::in_quotes(table.name);
  }
  throw UsageError("name the links to predict with --relation, among " + names);
}

/// How a graph's own files were read. Of the edges' other columns, only the ratings count.
Schema schema_of_graph(const RelatedTables& data) {
  Schema schema;
  for (const NodeTable& table : data.tables) {
    const std::vector<Column>& columns = table.rows.node_columns;
    if (!columns.empty()) schema.nodes = {columns.begin(), columns.end()};
  }
  for (const Column& column : data.relations[0].columns) {
    ColumnRole& role = schema.edges.emplace_back(column).role;
    if (role == ColumnRole::Feature) role = ColumnRole::Ignored;
    if (role == ColumnRole::Label) role = ColumnRole::Feature;
  }
  return schema;
}

/// An embedding that few links train would learn those by heart. A row that points to another table
/// is better known by that, as a track is by its album.
void drop_thin_embeddings(TypedSpec& spec, int64_t links) {
  constexpr int64_t kLeastLinksForRow = 5;
  for (const size_t end : {spec.ends().first, spec.ends().second}) {
    TypedSpec::Table& table = spec.tables[end];
    const bool points_elsewhere = std::ranges::any_of(spec.relations, [&](const EdgeType& type) {
      return type != spec.relations[spec.place] && type.source == table.name &&
             !spec.tables[spec.place_of(type.target)].ids.empty() && type.target != table.name;
    });
    if (points_elsewhere && links < kLeastLinksForRow * std::ssize(table.ids)) table.ids.clear();
  }
}

ModelSpec spec_of_links(const RelatedTables& data, const Relation& relation, const LinkParts& parts,
                        const LinkPartsOptions& split, const RunConfig& config) {
  ModelSpec spec{typed_architecture(config)};
  if (data.schema.empty()) spec.encoder.schema = schema_of_graph(data);
  TypedSpec& typed = spec.typed.emplace(spec_of_tables(data));
  typed.place = &relation - data.relations.data();
  typed.is_directed = split.is_directed;
  typed.split_seed = split.seed;
  typed.cuts = parts.cuts;
  typed.target = relation.y.defined() ? TypedSpec::Target::Ratings : TypedSpec::Target::Links;
  if (spec.architecture.layers > 0) drop_thin_embeddings(typed, parts.train.size());
  if (!relation.y.defined()) return spec;
  const Tensor& ratings = parts.train.ratings;
  const auto deviation = stddev(ratings, {}, {.correction = 0}).item<double>();
  typed.ratings = {mean(ratings).item<double>(), deviation > 0 ? deviation : 1,
                   amin(ratings).item<double>(), amax(ratings).item<double>()};
  return spec;
}

void explain_split(const RelatedTables& data, const Relation& relation, const LinkParts& parts,
                   const NoteHandler& on_note) {
  const std::string& time = parts.time_name;
  on_note(fmt::format("The links are split {}: {} to train, {} to validate and {} to test",
                      time.empty() ? "at random" : "by the time in " + detail::in_quotes(time),
                      parts.train.size(), parts.val.size(), parts.test.size()));
  const std::string dates = data.schema.empty() ? "" : date_column_at_ends(data, relation);
  if (time.empty() && !dates.empty()) {
    on_note(fmt::format("If {} says when the links were made, name it with --time to split by that",
                        detail::in_quotes(dates)));
  }
}

/// Says what was assumed of the ends, and what is not used.
void explain_links(const RelatedTables& data, const Relation& relation, const DataSource& source,
                   bool is_directed, const NoteHandler& on_note) {
  const bool is_one_type = relation.type.source == relation.type.target;
  if (is_one_type && is_directed) {
    on_note(fmt::format(
        "The links join nodes of one kind, and have a direction; if they have none, add "
        "--undirected{}",
        data.schema.empty() ? ", and if the two ends are two kinds of thing, --bipartite" : ""));
  }
  if (!is_one_type && data.schema.empty() && !source.options.bipartite)
    on_note("If the sources and the targets are in fact one kind of node, add --no-bipartite");
  if (!is_one_type && source.options.undirected)
    on_note("--undirected changes nothing, since the links join two kinds of node");
  constexpr size_t kListed = 10;
  std::vector<std::string> unused;
  for (const Column& column : relation.columns) {
    if (column.role == ColumnRole::Feature && unused.size() < kListed)
      unused.push_back(detail::in_quotes(column.name));
  }
  if (unused.empty()) return;
  on_note(
      fmt::format("Every row counts as a link, whatever it has in {}{}", fmt::join(unused, ", "),
                  relation.y.defined() ? "" : "; to predict such a number, name it with --label"));
}

PreparedRun prepare_links(const RelatedTables& data, const Request& request) {
  const auto& [source, layers, saved, workplace] = request;
  const Relation& relation = relation_to_predict(data, request);
  if (!data.label_table.empty() && !relation.y.defined()) {
    throw UsageError(
        fmt::format("for links, --label names their ratings, and {} is no column of {}",
                    detail::in_quotes(data.label_table + '.' + data.label_column),
                    detail::in_quotes(relation.name())));
  }
  const auto target = relation.y.defined() ? TypedSpec::Target::Ratings : TypedSpec::Target::Links;
  const bool is_one_type = relation.type.source == relation.type.target;
  LinkPartsOptions options{
      .is_directed = !is_one_type ||
                     !(source.options.undirected || detail::seems_undirected(relation.edge_index)),
      .seed = static_cast<uint64_t>(source.options.split)};
  if (saved != nullptr) {
    const TypedSpec& typed = saved->spec.typed_spec();
    if (typed.target != target) throw UsageError("--label cannot change what the model predicts");
    options = {typed.is_directed, typed.split_seed, typed.cuts};
  }
  refuse_unusable_settings(target, RunConfig(layers));
  LinkParts parts = split_links(data, relation, options, workplace.on_note);
  explain_split(data, relation, parts, workplace.on_note);
  if (saved == nullptr)
    explain_links(data, relation, source, options.is_directed, workplace.on_note);
  const RunConfig config =
      request.config_for({target, parts.train.size(), !is_one_type && data.relations.size() == 1});
  ModelSpec spec =
      saved != nullptr ? saved->spec : spec_of_links(data, relation, parts, options, config);
  return {config, link_problem(std::move(spec), data, std::move(parts), workplace)};
}

PreparedRun prepare_triples(const KnowledgeGraph& graph, const Request& request) {
  const RunConfig config = request.config_for({TypedSpec::Target::Triples});
  if (request.saved != nullptr)
    return {config, triple_problem(request.saved->spec, graph, request.workplace)};
  ModelSpec spec{typed_architecture(config)};
  TypedSpec& typed =
      spec.typed.emplace(TypedSpec{TypedSpec::Target::Triples, {{"entity", {}, graph.entities}}});
  for (const std::string& name : graph.relations)
    typed.relations.push_back({"entity", name, "entity"});
  return {config, triple_problem(std::move(spec), graph, request.workplace)};
}

}  // namespace

PreparedRun prepare_typed_run(DataSource source, const std::vector<ConfigLayer>& layers,
                              const SavedRun* saved, const Workplace& workplace) {
  if (source.options.shard_features)
    throw UsageError("--shard-features does not apply to related tables, links or triples");
  if (saved != nullptr) saved->read_alike(source);
  const Request request{source, layers, saved, workplace};
  const AnyDataset dataset = source.load_any(workplace.on_note);
  if (const auto* graph = std::get_if<KnowledgeGraph>(&dataset))
    return prepare_triples(*graph, request);
  const auto& data = std::get<RelatedTables>(dataset);
  if (saved == nullptr && !data.schema.empty()) {
    std::istringstream lines(to_string(data));
    for (std::string line; std::getline(lines, line);) workplace.on_note(line);
  }
  const bool has_ratings = std::ranges::any_of(data.relations, &Tensor::defined, &Relation::y);
  if (source.predicts_links || has_ratings) return prepare_links(data, request);
  if (!data.label_table.empty()) return prepare_column(data, request);
  throw UsageError(fmt::format(
      "{}: say what to predict: a column with --label TABLE.COLUMN, or links with --relation NAME",
      source.name));
}

}  // namespace gnn::pipeline
