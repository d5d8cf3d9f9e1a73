// Whether a table's first row names its columns.

#include "datasets/src/tables/column_names.h"
#include "datasets/src/tables/roles.h"
#include "gnn/internal/base/check.h"
#include "io/internal/table/dates.h"

namespace gnn::detail {
namespace {

using Fields = std::vector<std::string>;

/// Enough to tell a header by, however wide the table is.
constexpr size_t kColumnsLookedAt = 16;

/// Whether a row has all the names that the options give, or else the schema's for these roles.
Table::NamesColumns has_known_names(std::initializer_list<std::optional<std::string>> given,
                                    const std::vector<ColumnType>& schema) {
  Fields names;
  for (const auto& name : given) {
    if (name && !parse_number(*name)) names.push_back(folded(*name));
  }
  const bool are_given = !names.empty();
  for (const ColumnType& column : schema) {
    const bool holds_ids = column.role == ColumnRole::Id || column.role == ColumnRole::Source ||
                           column.role == ColumnRole::Target;
    if (!are_given && holds_ids && !parse_number(column.name)) names.push_back(folded(column.name));
  }
  return [names](const Fields& fields) {
    return std::ranges::any_of(fields, [&](const std::string& field) {
      return !names.empty() && std::ranges::find(names, folded(field)) != names.end();
    });
  };
}

bool has_a_digit(std::string_view cell) { return cell.find_first_of("0123456789") != cell.npos; }

class FirstRow {
 public:
  FirstRow(const TextTable& table, bool holds_edges)
      : table_(table),
        width_(std::min(table.width(), kColumnsLookedAt)),
        holds_edges_(holds_edges) {}

  template <class Test>
  size_t count(const Test& holds) const {
    size_t columns = 0;
    for (size_t c = 0; c < width_; ++c) columns += holds(table_[c].front(), table_[c]) ? 1 : 0;
    return columns;
  }

  bool has_values() const {
    return count([](std::string_view cell, const Cells&) {
             return parse_shown_number(cell, false) || parse_shown_number(cell, true) ||
                    parse_date(cell);
           }) > 0;
  }

  bool comes_again() const {
    return count([&](std::string_view cell, const Cells& own) {
             return holds_edges_ ? is_in(table_, cell, false) : own.has_below_first(cell);
           }) > 0;
  }

  bool comes_in(const TextTable& other) const {
    return count([&](std::string_view cell, const Cells&) { return is_in(other, cell, true); }) > 0;
  }

  bool has_headings() const {
    const size_t headings =
        count([](std::string_view cell, const Cells&) { return ColumnName(cell).is_heading(); });
    return 2 * headings > width_;
  }

  /// As "Origin City" and "Destination City", "gene1" and "gene2", or "u" and "v" above longer ids.
  bool starts_with_a_pair() const {
    if (width_ < 2) return false;
    const ColumnName one(table_[0].front()), other(table_[1].front());
    if (one.end() && other.end() && one.end() != other.end() && !has_a_digit(one.plain()))
      return true;
    const std::string stem = one.plain().substr(0, one.plain().size() - 1);
    const auto ends_with = [&](char first, char second) {
      return one.plain() == stem + first && other.plain() == stem + second;
    };
    const auto sample = table_[0].sample();
    const auto is_alike = [&](std::string_view cell) {
      return stem.empty() ? cell.size() == 1 : ColumnName(cell).plain().starts_with(stem);
    };
    return (ends_with('1', '2') || ends_with('a', 'b') || ends_with('u', 'v') ||
            ends_with('i', 'j')) &&
           sample.size() > 1 && std::none_of(sample.begin() + 1, sample.end(), is_alike);
  }

  bool stands_above_codes() const {
    return count([](std::string_view cell, const Cells&) { return has_a_digit(cell); }) == 0 &&
           count([&](std::string_view, const Cells& cells) {
             const auto sample = cells.sample();
             return sample.size() > 2 && std::all_of(sample.begin() + 1, sample.end(), has_a_digit);
           }) > 0;
  }

  /// The columns in which each value comes `times` times, on average.
  size_t count_repeating(size_t times) const {
    return count([&](std::string_view, const Cells& cells) {
      const auto sample = cells.sample();
      return sample.size() >= 20 && times * count_distinct(sample) <= sample.size();
    });
  }

  /// The columns in which the `other` table has nearly all cells below the first.
  size_t count_known_to(const TextTable& other) const {
    constexpr size_t kTried = 8;
    return count([&](std::string_view, const Cells& cells) {
      auto sample = cells.sample();
      sample.resize(std::min(sample.size(), kTried + 1));
      return sample.size() > 1 && std::all_of(sample.begin() + 1, sample.end(),
                                              [&](auto cell) { return is_in(other, cell, true); });
    });
  }

 private:
  static bool is_in(const TextTable& table, std::string_view cell, bool counts_first_row) {
    for (size_t c = 0; c < std::min(table.width(), kColumnsLookedAt) && !cell.empty(); ++c) {
      if ((counts_first_row && table[c].front() == cell) || table[c].has_below_first(cell))
        return true;
    }
    return false;
  }

  const TextTable& table_;
  size_t width_;
  bool holds_edges_;
};

}  // namespace

Table::NamesColumns names_node_columns(const ReadOptions& options) {
  const auto has_known =
      has_known_names({options.id, options.label}, options.schema.value_or(Schema()).nodes);
  return [has_known](const Fields& fields) {
    const ColumnName first(fields[0]);
    // pandas leaves the name of its index empty.
    return has_known(fields) || fields[0].empty() || first.is_node_id() || first.is({"name"}) ||
           ColumnName(fields.back()).is({"label", "labels", "class", "target"});
  };
}

Table::NamesColumns names_edge_columns(const ReadOptions& options) {
  const auto has_known =
      has_known_names({options.source, options.target, options.weight, options.time},
                      options.schema.value_or(Schema()).edges);
  return [has_known](const Fields& fields) {
    const auto has_end = [&](ColumnRole role) {
      return std::ranges::any_of(fields, [&](const std::string& field) {
        const ColumnName name(field);
        return name.is_plain_end() && name.end() == role;
      });
    };
    const bool is_pandas_default =
        fields.size() > 2 && fields[0].empty() && fields[1] == "0" && fields[2] == "1";
    return is_pandas_default || has_known(fields) ||
           (has_end(ColumnRole::Source) && has_end(ColumnRole::Target));
  };
}

void find_header_by_values(TextTable& table, const TextTable* other, bool holds_edges) {
  if (table.has_header() || table.rows() < 2) return;
  const FirstRow first(table, holds_edges);
  if (first.has_values() || first.comes_again()) return;
  if (first.has_headings()) return table.take_first_row_as_header();
  if (other != nullptr && first.comes_in(*other)) return;
  const size_t id_columns = holds_edges ? 2 : 1;
  if (first.stands_above_codes() || (holds_edges && first.starts_with_a_pair()) ||
      (other != nullptr && (holds_edges || table.rows() > 3) &&
       first.count_known_to(*other) >= id_columns) ||
      (!holds_edges && first.count_repeating(5) > 0)) {
    return table.take_first_row_as_header();
  }
  if (!holds_edges || table.width() < 2) return;
  GNN_CHECK(first.count_repeating(3) < 2, table.file(),
            "line {}: cannot tell whether {} and {} name the columns or two nodes, since they do "
            "not come again; add --header or --no-header",
            table.line_of(0), in_quotes(table[0].front()), in_quotes(table[1].front()));
  table.notes.push_back(
      fmt::format("{}: line {} is read as an edge, though neither of its ids comes again; if it "
                  "is a header, add --header",
                  table.file(), table.line_of(0)));
}

}  // namespace gnn::detail
