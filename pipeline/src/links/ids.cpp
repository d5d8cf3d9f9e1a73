#include "pipeline/src/links/ids.h"

#include <fmt/core.h>

#include <bit>
#include <cmath>
#include <unordered_map>

#include "datasets/internal/columns.h"
#include "datasets/internal/names_in_file.h"
#include "io/internal/table/unicode.h"

namespace gnn::pipeline {
namespace {

/// For each row, a sum over its cells, so that the order of the columns does not count.
class RowHashes {
 public:
  explicit RowHashes(int64_t rows) : sums(rows) {}

  void add_numbers(const std::string& name, const std::vector<double>& numbers) {
    const uint64_t column = hashes_of({name}, 0)[0];
    for (size_t i = 0; i < numbers.size(); ++i) {
      if (std::isnan(numbers[i])) continue;
      const size_t width = numbers.size() / sums.size();
      sums[i / width] +=
          scrambled(scrambled(column + i % width) ^ std::bit_cast<uint64_t>(numbers[i]));
    }
  }

  /// Row i has texts[codes[i]], or a gap if that code is -1.
  template <class Code>
  void add_texts(const std::string& name, std::vector<std::string> texts,
                 const std::vector<Code>& codes) {
    for (std::string& text : texts) text = detail::category_key(text);
    const std::vector<uint64_t> hashes = hashes_of(texts, hashes_of({name}, 0)[0]);
    for (size_t row = 0; row < codes.size(); ++row)
      sums[row] += codes[row] < 0 ? 0 : hashes[codes[row]];
  }

  std::vector<uint64_t> sums;
};

}  // namespace

std::vector<std::string> ids_of(const GraphDataset& rows) {
  if (!rows.node_ids.empty()) return rows.node_ids;
  std::vector<std::string> ids(rows.data.num_nodes());
  for (int64_t node = 0; node < std::ssize(ids); ++node) ids[node] = rows.id_of(node);
  return ids;
}

std::vector<std::string> lasting_ids(const RelatedTables& tables, const NodeTable& table) {
  const GraphDataset& rows = table.rows;
  if (!rows.node_ids.empty()) return rows.node_ids;
  RowHashes hashes(rows.data.num_nodes());
  for (const Column& column : rows.node_columns) {
    if (!column.has_cells()) continue;
    column.has_numbers() ? hashes.add_numbers(column.name, column.numbers)
                         : hashes.add_texts(column.name, column.texts, column.codes);
  }
  for (const Relation& key : tables.relations) {
    if (key.is_join_table() || key.type.source != table.name) continue;
    hashes.add_texts(key.target_column, ids_of(tables.table(key.type.target).rows),
                     targets_of_key(key));
  }
  if (const Tensor& y = rows.data.y; y.defined() && !rows.class_names.empty()) {
    hashes.add_texts("", rows.class_names, y.to_vector<int64_t>());
  } else if (y.defined()) {
    hashes.add_numbers("", y.to(DType::Float32).to_vector<double>());
  }
  std::unordered_map<uint64_t, int64_t> copies;
  std::vector<std::string> ids;
  ids.reserve(hashes.sums.size());
  for (const uint64_t hash : hashes.sums)
    ids.push_back(fmt::format("{:x}#{}", hash, copies[hash]++));
  return ids;
}

std::vector<int64_t> targets_of_key(const Relation& key) {
  const auto sources = key.edge_index.source().to_vector<int64_t>();
  const auto targets = key.edge_index.target().to_vector<int64_t>();
  std::vector<int64_t> target_of(key.edge_index.num_sources(), -1);
  for (size_t i = 0; i < sources.size(); ++i) target_of[sources[i]] = targets[i];
  return target_of;
}

std::vector<int64_t> places_among(const std::vector<std::string>& known,
                                  const std::vector<std::string>& ids) {
  detail::NamesInFile names(/*are_ids=*/true);
  std::vector<int64_t> place_of_name, places;
  for (int64_t place = 0; place < std::ssize(known); ++place) {
    if (names.number_of(known[place]) == std::ssize(place_of_name)) place_of_name.push_back(place);
  }
  places.reserve(ids.size());
  for (const std::string& id : ids) {
    const int64_t name = names.find(id);
    places.push_back(name < 0 ? -1 : place_of_name[name]);
  }
  return places;
}

Tensor required_places(const std::vector<std::string>& known, const std::vector<std::string>& ids,
                       std::string_view missing) {
  const std::vector<int64_t> places = places_among(known, ids);
  const auto absent = std::ranges::find(places, -1);
  if (absent == places.end()) return tensor(places);
  throw Error(fmt::format("{} {}", missing, detail::in_quotes(ids[absent - places.begin()])));
}

std::vector<uint64_t> hashes_of(const std::vector<std::string>& ids, uint64_t seed) {
  std::vector<uint64_t> hashes;
  hashes.reserve(ids.size());
  for (const std::string& id : ids) {
    uint64_t hash = scrambled(seed);
    for (const uint8_t byte : id) hash = scrambled(hash ^ byte);
    hashes.push_back(hash);
  }
  return hashes;
}

}  // namespace gnn::pipeline
