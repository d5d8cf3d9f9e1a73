#include "datasets/src/tables/label_column.h"

#include <cmath>
#include <unordered_set>

#include "datasets/internal/labels.h"
#include "datasets/src/graph_parts.h"
#include "datasets/src/tables/column_names.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"

namespace gnn::detail {
namespace {

class LabelReader {
 public:
  LabelReader(GraphDataset& dataset, const Roles& nodes, size_t column,
              const std::vector<int64_t>& row_of_node, const ReadOptions& options)
      : dataset_(dataset),
        nodes_(nodes),
        table_(nodes.table()),
        column_(column),
        row_of_node_(row_of_node),
        options_(options),
        gaps_(table_, column, options) {
    if (!options.schema) return;
    trained_.insert(options.schema->class_names.begin(), options.schema->class_names.end());
  }

  ColumnType read() {
    const bool needs_numbers = options_.task.value_or(Task::Classification) != Task::Classification;
    const auto read_cells = [&](bool as_numbers) {
      return read_column(
                 table_,
                 {.column = column_, .role = ColumnRole::Label, .needs_numbers = as_numbers},
                 options_)
          .column;
    };
    Column cells = read_cells(false);
    if (needs_numbers && !cells.has_numbers()) cells = read_cells(true);
    ColumnType type = cells;
    if (cells.kind == ColumnKind::List || needs_numbers) {
      set_values(cells, options_.task);
    } else if (!cells.has_numbers() || !read_numbers(cells)) {
      read_words();
    }
    if (dataset_.task == Task::Classification) type.kind = ColumnKind::Category;
    return type;
  }

 private:
  void set_values(const Column& cells, std::optional<Task> task) {
    require_room_for_features(table_.file(), std::ssize(row_of_node_), cells.width,
                              std::ssize(cells.numbers));
    std::vector<double> values(row_of_node_.size() * cells.width, NAN);
    for (size_t node = 0; node < row_of_node_.size(); ++node) {
      if (row_of_node_[node] < 0) continue;
      std::copy_n(&cells.numbers[row_of_node_[node] * cells.width], cells.width,
                  &values[node * cells.width]);
    }
    set_labels(dataset_, table_.file(), tensor(values, {std::ssize(row_of_node_), cells.width}),
               task, ClassNumbers::Ranked);
  }

  void set_classes(const std::vector<int64_t>& class_of_row) {
    std::vector<int64_t> y;
    y.reserve(row_of_node_.size());
    for (const int64_t row : row_of_node_) y.push_back(row < 0 ? -1 : class_of_row[row]);
    dataset_.data.y = tensor(y);
  }

  [[noreturn]] void ask_whether_gap(std::string_view label) const {
    fail(table_.file(),
         "cannot tell whether the label {} of the column {} is a class or a gap; add --missing={} "
         "if it is a gap, or --missing '' if only empty cells are",
         in_quotes(label), table_.listed({column_}), label);
  }

  /// As Gephi's column "Label" does.
  [[noreturn]] void refuse_names() const {
    Places others;
    for (size_t c = 0; c < table_.width(); ++c) {
      if (nodes_.of(c) == ColumnRole::Feature) others.push_back(c);
    }
    std::vector<size_t> distinct(table_.width());
    for (const size_t c : others) distinct[c] = count_distinct(table_[c].sample());
    narrow(others, 1, [&](size_t c) { return distinct[c] > 1; });
    std::ranges::sort(others, {}, [&](size_t c) { return std::pair(distinct[c], c); });
    const std::string likeliest = others.empty() ? "'COLUMN'" : table_.listed({others[0]});
    const bool is_one_word = likeliest.find_first_of(" \\$&;|<>()*?`\"") == likeliest.npos;
    fail(table_.file(),
         "the column {} has another value for most nodes, so it holds names and no classes; "
         "name the label, as in --label {}, or leave the column out with --ignore",
         table_.listed({column_}),
         is_one_word ? likeliest.substr(1, likeliest.size() - 2) : likeliest);
  }

  bool may_be_names(size_t distinct, int64_t filled) const {
    const bool has_choice = !nodes_.is_named(column_) && nodes_.find(ColumnRole::Feature);
    const int64_t tenths = has_choice && filled >= 20 ? 5 : 9;
    return !options_.task && filled >= (has_choice ? 2 : 10) &&
           10 * static_cast<int64_t>(distinct) > tenths * filled;
  }

  /// Whole numbers are classes if they are few, or numbered as classes are.
  bool are_amounts(const std::vector<double>& values, int64_t filled) const {
    constexpr int64_t kFewClasses = 20, kManyClasses = 200;
    const int64_t distinct = std::ssize(values);
    const ColumnName name(table_.heading(column_));
    if (distinct <= kFewClasses) return filled >= 10 && 10 * distinct > 9 * filled;
    if (name.is_amount()) return true;
    const bool are_numbered =
        values.front() <= 1 && values.back() < 1.5 * static_cast<double>(distinct);
    if (name.is_class() || (are_numbered && 3 * distinct <= filled)) return false;
    if (3 * distinct > filled || distinct > kManyClasses) return true;
    fail(table_.file(),
         "cannot tell whether the {} whole numbers of the column {} are classes or amounts; add "
         "--task classification or --task regression",
         distinct, table_.listed({column_}));
  }

  bool repeats_the_ids() const {
    return table_[column_].sample() == table_[nodes_.find(ColumnRole::Id).value_or(0)].sample();
  }

  /// As "007" and "042" are, which must come back with their zeros.
  bool are_padded_codes() const {
    const auto sample = table_[column_].sample();
    return std::ranges::any_of(sample, has_leading_zero) &&
           std::ranges::all_of(sample, [&](std::string_view cell) {
             return cell.size() == sample[0].size() &&
                    cell.find_first_not_of("0123456789") == cell.npos;
           });
  }

  /// False if the numbers are names, to be compared as text.
  bool read_numbers(const Column& cells) {
    std::unordered_set<double> seen;
    int64_t filled = 0;
    bool has_fraction = false;
    for (const double value : cells.numbers) {
      if (std::isnan(value)) continue;
      ++filled;
      if (has_fraction = value != std::floor(value); has_fraction) break;
      seen.insert(value);
    }
    std::vector<double> values(seen.begin(), seen.end());
    std::ranges::sort(values);
    if (!has_fraction && filled > 3 && may_be_names(values.size(), filled) && repeats_the_ids())
      refuse_names();
    if (!options_.task && (has_fraction || are_amounts(values, filled))) {
      if (!has_fraction) {
        dataset_.notes.push_back(fmt::format(
            "{}: the {} distinct labels are taken as amounts; if they are classes, add --task "
            "classification",
            table_.file(), values.size()));
      }
      set_values(cells, Task::Regression);
      return true;
    }
    if (!options_.schema && are_padded_codes()) return false;
    const auto is_word = [](const std::string& name) { return !parse_integer(name); };
    if (has_fraction || std::ranges::any_of(trained_, is_word) ||
        std::ranges::any_of(values, [](double value) { return std::abs(value) >= 0x1p53; })) {
      return false;
    }
    const auto name_of = [](double value) { return std::to_string(static_cast<int64_t>(value)); };
    if (options_.schema) {
      std::erase_if(values, [&](double v) { return v < 0 && !trained_.contains(name_of(v)); });
    } else if (values.size() > 1 && values[0] < 0 && values[1] >= 0 && !gaps_.is_given() &&
               values != std::vector<double>{-1, 1}) {
      ask_whether_gap(name_of(values[0]));
    }
    std::vector<int64_t> classes;
    classes.reserve(cells.numbers.size());
    for (const double value : cells.numbers) {
      const auto place = std::ranges::lower_bound(values, value);
      classes.push_back(place != values.end() && *place == value ? place - values.begin() : -1);
    }
    set_classes(classes);
    if (!values.empty() &&
        (values[0] != 0 || values.back() != static_cast<double>(values.size() - 1))) {
      std::ranges::transform(values, std::back_inserter(dataset_.class_names), name_of);
    }
    return true;
  }

  /// "Na" is sodium, and "NA" may be North America.
  bool is_gap(const std::string& label, const std::vector<std::string>& all) const {
    if (gaps_.has(label)) return true;
    if (!is_missing(label) || trained_.contains(label)) return false;
    if (options_.schema) return true;
    if (gaps_.is_given() || label == "Na" || label == "Nan" || label == "Null") return false;
    // A model needs two classes.
    if (lower_case(label) == "null" && all.size() == 2) ask_whether_gap(label);
    if (lower_case(label) != "na") return true;
    const auto all_others = [&](const auto& holds) {
      return std::ranges::all_of(
          all, [&](const std::string& other) { return is_missing(other) || holds(other); });
    };
    const auto is_code = [](const std::string& other) {
      return other.size() == 2 &&
             std::ranges::all_of(other, [](char c) { return c >= 'A' && c <= 'Z'; });
    };
    const auto is_unlike = [&](const std::string& other) {
      return other.size() == 1 || parse_value(other, false) ||
             (label == "NA" && lower_case(other) == other);
    };
    if (all_others(is_unlike)) return true;
    if (label == "NA" && all_others(is_code)) return false;
    ask_whether_gap(label);
  }

  void read_words() {
    NamesInFile spellings;
    std::vector<int64_t> classes, counts;
    for (const std::string_view cell : table_[column_]) {
      if (cell.size() > kMaxNameBytes) {
        table_.refuse(
            std::ssize(classes), column_,
            fmt::format("{} is past the limit of {} bytes", in_quotes(cell), kMaxNameBytes));
      }
      classes.push_back(spellings.number_of(cell));
      counts.resize(spellings.size());
      ++counts[classes.back()];
    }
    // A class is named by its most common spelling.
    const std::vector<std::string>& labels = spellings.names();
    std::unordered_map<std::string, size_t> spelling_of_key;
    std::vector<const size_t*> named_by(labels.size());
    int64_t filled = 0;
    for (size_t i = 0; i < labels.size(); ++i) {
      if (is_gap(labels[i], labels)) continue;
      filled += counts[i];
      size_t& best = spelling_of_key.try_emplace(folded(labels[i]), i).first->second;
      if (std::tie(counts[i], labels[i]) > std::tie(counts[best], labels[best])) best = i;
      named_by[i] = &best;
    }
    if (may_be_names(spelling_of_key.size(), filled) &&
        (filled > 3 || table_.heading(column_) == "Label")) {
      refuse_names();
    }
    std::vector<std::string>& names = dataset_.class_names;
    for (const auto& entry : spelling_of_key) names.push_back(labels[entry.second]);
    std::ranges::sort(names);
    std::vector<int64_t> class_of(labels.size(), -1);
    bool has_noted = false;
    for (size_t i = 0; i < labels.size(); ++i) {
      if (named_by[i] == nullptr) continue;
      const std::string& name = labels[*named_by[i]];
      class_of[i] = std::ranges::lower_bound(names, name) - names.begin();
      if (*named_by[i] == i || std::exchange(has_noted, true)) continue;
      dataset_.notes.push_back(fmt::format("{}: labels such as {} and {} are one class",
                                           table_.file(), in_quotes(name), in_quotes(labels[i])));
    }
    for (int64_t& label : classes) label = class_of[label];
    set_classes(classes);
  }

  GraphDataset& dataset_;
  const Roles& nodes_;
  const TextTable& table_;
  size_t column_;
  const std::vector<int64_t>& row_of_node_;
  const ReadOptions& options_;
  ListedGaps gaps_;
  std::unordered_set<std::string> trained_;
};

}  // namespace

ColumnType set_labels_from_column(GraphDataset& dataset, const Roles& nodes, size_t column,
                                  const std::vector<int64_t>& row_of_node,
                                  const ReadOptions& options) {
  return LabelReader(dataset, nodes, column, row_of_node, options).read();
}

}  // namespace gnn::detail
