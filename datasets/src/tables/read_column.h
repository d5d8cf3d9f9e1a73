#pragma once

// From a column's text to its kind and its values.

#include <gnn/datasets/graph_dataset.h>

#include "datasets/src/tables/text_table.h"

namespace gnn::detail {

/// The words of ReadOptions::missing that hold for one column.
class ListedGaps {
 public:
  ListedGaps(const TextTable& table, size_t column, const ReadOptions& options);

  /// An empty cell is always one.
  bool has(std::string_view cell) const {
    return cell.empty() || std::ranges::find(words_, cell) != words_.end();
  }
  bool has(double number) const { return std::ranges::find(numbers_, number) != numbers_.end(); }
  /// Whether "" is listed, by which the user says that no other word is a gap.
  bool lists_no_word() const { return std::ranges::count(words_, "") > 0; }
  bool is_given() const { return !words_.empty(); }

 private:
  std::vector<std::string> words_;
  std::vector<double> numbers_;
};

struct ColumnRequest {
  size_t column;
  ColumnRole role = ColumnRole::Feature;
  /// How it was read in training, which then decides its kind.
  const ColumnType* remembered = nullptr;
  /// The user has asked for it, so it is not left out as ids or text.
  bool is_named = false;
  bool needs_numbers = false;
};

struct ReadColumn {
  /// A feature of ids, of text or of nothing has become Ignored. A label that is not made of
  /// numbers has no cells.
  Column column;
  /// Whether its cells are bare numbers, lists of them, or true and false. Its `numbers` then hold
  /// them, whatever its kind.
  bool is_plain = false;
};

ReadColumn read_column(const TextTable& table, const ColumnRequest& request,
                       const ReadOptions& options);

/// Whether these cells of a column are mostly dates, or all timestamps.
bool are_dates(const std::vector<std::string_view>& sample);
bool are_timestamps(const std::vector<std::string_view>& sample);
size_t count_distinct(std::vector<std::string_view> sample);

}  // namespace gnn::detail
