#pragma once

#include <gnn/datasets/related_tables.h>

namespace gnn::pipeline {

/// The file's id of each node.
std::vector<std::string> ids_of(const GraphDataset& rows);

/// Ids that stay when the rows are sorted. For a table with no key, they follow from each row's
/// features, foreign keys and label.
std::vector<std::string> lasting_ids(const RelatedTables& tables, const NodeTable& table);

/// For each row of a foreign key's table, the row that it points to, or -1.
std::vector<int64_t> targets_of_key(const Relation& key);

/// The place of each of `ids` among the `known` ones, or -1.
std::vector<int64_t> places_among(const std::vector<std::string>& known,
                                  const std::vector<std::string>& ids);

/// The same, but an id that is not known is an error: `missing`, and then that id.
Tensor required_places(const std::vector<std::string>& known, const std::vector<std::string>& ids,
                       std::string_view missing);

/// SplitMix64's step: each bit of the result depends on each bit of `bits`.
inline uint64_t scrambled(uint64_t bits) {
  bits += 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// The same on every machine and in every release, since saved splits depend on it.
std::vector<uint64_t> hashes_of(const std::vector<std::string>& ids, uint64_t seed);

}  // namespace gnn::pipeline
