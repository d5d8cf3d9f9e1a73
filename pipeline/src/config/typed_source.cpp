// The part of a DataSource that reads related tables, links and triples.

#include <fmt/core.h>

#include "io/internal/file.h"
#include "pipeline/src/config/data_source.h"
#include "pipeline/src/links/graph_as_tables.h"

namespace gnn::pipeline {
namespace {

using GivenFlags = std::initializer_list<std::pair<bool, const char*>>;

constexpr int64_t kMaxSchemaBytes = 1 << 20;

void refuse_flags(GivenFlags flags, std::string_view data) {
  for (const auto& [is_given, flag] : flags) {
    if (is_given) throw UsageError(fmt::format("{} does not apply to {}", flag, data));
  }
}

void refuse_flags_of_one_graph(const ReadOptions& options, std::string_view data) {
  refuse_flags({{!options.nodes.empty(), "--nodes"},
                {options.id.has_value(), "--id"},
                {options.features.has_value(), "--features"},
                {options.source.has_value(), "--source"},
                {options.target.has_value(), "--target"},
                {options.weight.has_value(), "--weight"},
                {options.header == false, "--no-header"},
                {options.bipartite.has_value(), "--bipartite"}},
               data);
}

KnowledgeGraph triples_of(const DataSource& source) {
  const ReadOptions& options = source.options;
  refuse_flags_of_one_graph(options, "triples");
  refuse_flags({{options.label.has_value(), "--label"},
                {options.task.has_value(), "a --task other than link"},
                {options.time.has_value(), "--time"},
                {options.header.has_value(), "--header"},
                {options.undirected, "--undirected"},
                {options.split != 0, "--split"},
                {!options.ignore.empty(), "--ignore"},
                {!options.missing.empty(), "--missing"},
                {!source.relation.empty(), "--relation"},
                {!source.schema_file.empty(), "--schema"}},
               "triples");
  return read_triples(source.name, options.encoding);
}

RelatedTables tables_of(const DataSource& source) {
  refuse_flags_of_one_graph(source.options,
                            "related tables, whose keys a --schema names, and whose columns "
                            "--ignore leaves out");
  RelatedOptions related = source.related;
  related.relation = source.relation;
  if (related.schema.empty() && !source.schema_file.empty())
    related.schema = detail::read_file(source.schema_file, kMaxSchemaBytes);
  RelatedTables tables = read_related_tables(source.name, source.options, related);
  if (!source.relation.empty()) tables.relation(source.relation);  // for its check
  return tables;
}

RelatedTables links_of(DataSource source, const NoteHandler& on_note) {
  ReadOptions& options = source.options;
  refuse_flags({{options.weight.has_value(), "--weight"}}, "links; --label names their ratings");
  GraphAsTablesOptions as_tables{source.name, std::exchange(options.label, {}),
                                 source.is_two_sided ? source.is_two_sided : options.bipartite};
  // The links get a split of their own.
  options.split = 0;
  options.draw_split = source.predicts_links = false;
  options.skip_labels = options.for_links = true;
  return graph_as_tables(source.load(on_note), as_tables);
}

}  // namespace

DataSource::Layout DataSource::layout() const {
  if (!is_file() || !std::filesystem::is_directory(name)) return Layout::Graph;
  if (holds_triples(name)) return Layout::Triples;
  const bool is_told = !schema_file.empty() || !related.schema.empty() || !relation.empty();
  return is_told || holds_related_tables(name) ? Layout::Tables : Layout::Graph;
}

void DataSource::require_no_folder_flags() const {
  if (is_file() && !std::filesystem::exists(name)) return;
  refuse_flags({{!relation.empty(), "--relation"}, {!schema_file.empty(), "--schema"}},
               "this data, which is no folder of related tables");
}

AnyDataset DataSource::load_any(const NoteHandler& on_note) const {
  const auto noted = [&](auto dataset) -> AnyDataset {
    for (const std::string& note : dataset.notes) on_note(note);
    return dataset;
  };
  const Layout found = layout();
  if (found == Layout::Triples) return noted(triples_of(*this));
  if (found == Layout::Tables) return noted(tables_of(*this));
  return predicts_links ? noted(links_of(*this, on_note)) : load(on_note);
}

}  // namespace gnn::pipeline
