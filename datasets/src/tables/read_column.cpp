#include "datasets/src/tables/read_column.h"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "datasets/internal/names_in_file.h"
#include "datasets/src/graph_parts.h"
#include "datasets/src/tables/column_names.h"
#include "gnn/internal/base/text.h"
#include "io/internal/table/dates.h"

namespace gnn::detail {
namespace {

using CellSample = std::vector<std::string_view>;

/// Up to this many distinct numbers may be grades among words, as in 1, 2, 3 and "4+".
constexpr size_t kMaxGrades = 12;

template <class Test>
bool most_are(const CellSample& sample, const Test& holds) {
  return 2 * std::ranges::count_if(sample, holds) > std::ssize(sample);
}

bool is_shown_number(std::string_view cell) {
  return parse_shown_number(cell, false) || parse_shown_number(cell, true);
}

std::optional<double> parse_yes_or_no(std::string_view cell) {
  const std::string word = lower_case(cell.substr(0, 6));
  if (word == "yes" || word == "true" || word == "1") return 1;
  return word == "no" || word == "false" || word == "0" ? std::optional(0.0) : std::nullopt;
}

/// Databases write the years 1 and 9999 for "never", which would flatten all real dates.
bool stands_for_no_date(const DateReadings& date) {
  constexpr double kYear2 = -62'104'060'800, kYear9999 = 253'370'764'800;
  const double seconds = std::fmin(date.day_first, date.month_first);
  return seconds < kYear2 || seconds >= kYear9999;
}

/// Most cells are short whole numbers.
std::optional<double> parse_digits(std::string_view cell) {
  constexpr size_t kExactDigits = 15;
  if (cell.empty() || cell.size() > kExactDigits) return std::nullopt;
  int64_t value = 0;
  for (const char digit : cell) {
    if (digit < '0' || digit > '9') return std::nullopt;
    value = 10 * value + (digit - '0');
  }
  return static_cast<double>(value);
}

class ColumnReader {
 public:
  ColumnReader(const TextTable& table, const ColumnRequest& request, const ReadOptions& options)
      : table_(table),
        cells_(table[request.column]),
        request_(request),
        options_(options),
        gaps_(table, request.column, options),
        name_(table.heading(request.column)) {
    column_.name = remembered() ? remembered()->name : table.name(request.column);
    column_.role = request.role;
  }

  ReadColumn read() {
    if (remembered()) {
      read_as(remembered()->kind);
    } else if (request_.needs_numbers) {
      read_as(ColumnKind::Number);
    } else if (read_plain_numbers()) {
      look_at_plain_numbers();
    } else {
      look_at_text();
    }
    if (column_.kind > ColumnKind::Tags && column_.has_cells()) column_.role = ColumnRole::Ignored;
    return {std::move(column_), is_plain_};
  }

 private:
  struct BadCell {
    int64_t row;
    std::string_view text;
  };

  const ColumnType* remembered() const { return request_.remembered; }

  bool is_gap(std::string_view cell) const { return gaps_.has(cell) || is_missing_value(cell); }

  [[noreturn]] void refuse(const BadCell& cell, std::string_view cause) const {
    table_.refuse(cell.row, request_.column, fmt::format("{} {}", in_quotes(cell.text), cause));
  }

  [[noreturn]] void refuse_as(const BadCell& cell, std::string_view due) const {
    refuse(cell, fmt::format("is not {}; if it stands for a gap, name it with --missing, or else "
                             "leave the column out with --ignore",
                             due));
  }

  /// Stops at the first cell that is neither a value nor a gap.
  template <class Parse>
  std::optional<BadCell> fill(std::vector<double>& numbers, const Parse& parse) const {
    numbers.clear();
    for (const std::string_view cell : cells_) {
      if (numbers.size() == 1) numbers.reserve(table_.rows());
      const std::optional<double> value = gaps_.has(cell) ? NAN : parse(cell);
      if (!value && !is_missing_value(cell)) return BadCell{std::ssize(numbers), cell};
      // Infinity is what a division by zero leaves.
      const bool is_known = value && std::isfinite(*value) && !gaps_.has(*value);
      if (is_known && std::abs(*value) > std::numeric_limits<float>::max()) {
        refuse({std::ssize(numbers), cell}, "is not a finite float32");
      }
      numbers.push_back(is_known ? *value : NAN);
    }
    return std::nullopt;
  }

  template <class Test>
  bool all_known_numbers(const Test& holds) const {
    return std::ranges::all_of(column_.numbers,
                               [&](double value) { return std::isnan(value) || holds(value); });
  }

  std::optional<bool> likely_decimal_comma() const {
    if (options_.decimal_comma) return options_.decimal_comma;
    if (table_.decimal_comma) return table_.decimal_comma;
    return remembered() ? remembered()->decimal_comma : std::nullopt;
  }

  /// Whether some cells have this mark, and in all of them it may stand between thousands.
  bool may_be_grouped_by(char mark) const {
    bool has_mark = false;
    for (const std::string_view cell : cells_) {
      if (cell.find(mark) == cell.npos || is_gap(cell)) continue;
      if (!parse_shown_number(cell, mark == '.')) return false;
      has_mark = true;
    }
    return has_mark;
  }

  /// Beside decimal commas, "1.234" is more than a thousand. Between semicolons, both are usual.
  bool may_have_thousands() const {
    const std::optional<bool> comma = likely_decimal_comma();
    if (table_.separator != ';') return comma == true && may_be_grouped_by('.');
    if (comma) return may_be_grouped_by(*comma ? '.' : ',');
    return !remembered() && (may_be_grouped_by('.') || may_be_grouped_by(','));
  }

  bool read_plain_numbers() {
    const bool has_comma = options_.decimal_comma.value_or(table_.separator == ';');
    is_plain_ = !fill(column_.numbers, [&](std::string_view cell) -> std::optional<double> {
      if (const auto whole = parse_digits(cell)) return whole;
      return parse_value(cell, has_comma);
    });
    is_plain_ = is_plain_ && !may_have_thousands();
    return is_plain_;
  }

  /// The whole column tells which mark is the decimal one.
  std::optional<BadCell> read_shown_numbers() {
    std::vector<double> with_comma;
    const std::string_view unit = common_unit();
    const auto read_with = [&](bool comma, std::vector<double>& numbers) {
      return fill(numbers, [&](std::string_view cell) {
        if (cell.ends_with(unit)) cell.remove_suffix(unit.size());
        return parse_shown_number(cell, comma);
      });
    };
    if (const auto comma = options_.decimal_comma) {
      column_.decimal_comma = comma;
      return read_with(*comma, column_.numbers);
    }
    const auto point_fault = read_with(false, column_.numbers);
    const auto comma_fault = read_with(true, with_comma);
    if (point_fault && comma_fault)
      return point_fault->row >= comma_fault->row ? point_fault : comma_fault;
    if (point_fault || comma_fault) {
      column_.decimal_comma = point_fault.has_value();
    } else if (const auto doubtful = first_difference(with_comma)) {
      column_.decimal_comma = likely_decimal_comma();
      if (!column_.decimal_comma && table_.separator == ',') column_.decimal_comma = false;
      if (!column_.decimal_comma) {
        refuse(*doubtful,
               "may have a decimal mark or a mark between thousands; add "
               "--decimal-comma or --decimal-point");
      }
    }
    if (column_.decimal_comma == true) column_.numbers = std::move(with_comma);
    return std::nullopt;
  }

  std::optional<BadCell> first_difference(const std::vector<double>& other) const {
    int64_t row = 0;
    for (const std::string_view cell : cells_) {
      if (other[row] != column_.numbers[row] && !std::isnan(other[row])) return BadCell{row, cell};
      ++row;
    }
    return std::nullopt;
  }

  bool read_timestamps() {
    if (!all_known_numbers([](double value) { return seconds_of_timestamp(value).has_value(); }))
      return false;
    for (double& value : column_.numbers) value = seconds_of_timestamp(value).value_or(NAN);
    column_.kind = ColumnKind::Date;
    is_plain_ = false;
    return true;
  }

  void read_dates() {
    column_.kind = ColumnKind::Date;
    std::vector<double> month_first;
    // The first cells that are no dates in the one order and in the other.
    std::optional<BadCell> day_fault, month_fault;
    column_.numbers.clear();
    for (const std::string_view cell : cells_) {
      const BadCell here{std::ssize(month_first), cell};
      auto date = gaps_.has(cell) ? std::nullopt : parse_date(cell);
      if (!date && !is_gap(cell) && !cell.starts_with("0000-00-00")) refuse_as(here, "a date");
      if (date && stands_for_no_date(*date)) date.reset();
      if (date && !day_fault && std::isnan(date->day_first)) day_fault = here;
      if (date && !month_fault && std::isnan(date->month_first)) month_fault = here;
      column_.numbers.push_back(date ? date->day_first : NAN);
      month_first.push_back(date ? date->month_first : NAN);
    }
    if (day_fault && month_fault) {
      refuse(*day_fault,
             fmt::format("has its month first, and {} on line {} has its day first",
                         in_quotes(month_fault->text), table_.line_of(month_fault->row)));
    }
    if (day_fault || month_fault) {
      column_.day_first = month_fault.has_value();
    } else if (const auto doubtful = first_difference(month_first)) {
      column_.day_first = options_.day_first;
      if (!column_.day_first && remembered()) column_.day_first = remembered()->day_first;
      if (!column_.day_first) {
        refuse(*doubtful,
               "may have its day or its month first, and no other cell tells; add "
               "--day-first or --month-first");
      }
    }
    if (column_.day_first == false) column_.numbers = std::move(month_first);
  }

  std::optional<BadCell> read_lists(int64_t width) {
    column_.numbers.clear();
    int64_t row = 0, given = 0;
    for (const std::string_view cell : cells_) {
      if (is_gap(cell)) {
        require_room_for_features(table_.file(), row + 1, width, given);
        column_.numbers.insert(column_.numbers.end(), width, NAN);
      } else if (std::cmp_equal(parse_list(cell, column_.numbers), width)) {
        given += width;
      } else {
        return BadCell{row, cell};
      }
      ++row;
    }
    for (double& value : column_.numbers) {
      if (std::abs(value) > std::numeric_limits<float>::max() || gaps_.has(value)) value = NAN;
    }
    column_.kind = ColumnKind::List;
    column_.width = width;
    is_plain_ = true;
    return std::nullopt;
  }

  /// With `may_be_unique`, it gives up on cells that hardly repeat, and returns false.
  bool read_categories(ColumnKind kind, bool may_be_unique) {
    constexpr int64_t kEnoughToTell = 100'000;
    NamesInFile texts;
    int64_t filled = 0;
    const auto are_unique = [&] {
      return may_be_unique && filled > 2 && 10 * texts.size() > 9 * filled;
    };
    std::vector<int32_t> codes;
    for (const std::string_view cell : cells_) {
      const bool is_empty = gaps_.has(cell);
      codes.push_back(is_empty ? -1 : static_cast<int32_t>(texts.number_of(cell)));
      if (!is_empty && ++filled == kEnoughToTell && are_unique()) return false;
    }
    if (filled < kEnoughToTell && are_unique()) return false;
    column_.kind = kind;
    column_.codes = std::move(codes);
    column_.texts = texts.take_names();
    if (!is_plain_) column_.numbers = {};
    return true;
  }

  void read_as(ColumnKind kind) {
    if (kind == ColumnKind::Category || kind == ColumnKind::Tags) {
      read_plain_numbers();
      read_categories(kind, /*may_be_unique=*/false);
    } else if (kind == ColumnKind::Date) {
      if (!read_plain_numbers() || !read_timestamps()) read_dates();
    } else if (kind == ColumnKind::List) {
      if (const auto fault = read_lists(remembered()->width))
        refuse_as(*fault, fmt::format("a list of {} numbers", remembered()->width));
    } else if (!read_plain_numbers() && fill(column_.numbers, parse_yes_or_no)) {
      if (const auto fault = read_shown_numbers()) refuse_as(*fault, "a number");
    }
  }

  void look_at_plain_numbers() {
    if (all_known_numbers([](double) { return false; })) {
      // A column of words such as "none" and "unknown" still tells its rows apart.
      is_plain_ = false;
      return count_distinct(cells_.sample()) > 1 ? look_at_words(cells_.sample()) : set_empty();
    }
    if (column_.role == ColumnRole::Time && read_timestamps()) return;
    if (all_known_numbers([](double value) { return value == 0 || value == 1; })) {
      const auto is_word = [](std::string_view cell) {
        return parse_yes_or_no(cell) && cell.size() > 1;
      };
      const bool names_classes =
          column_.role == ColumnRole::Label && most_are(cells_.sample(), is_word);
      column_.kind = names_classes ? ColumnKind::Category : ColumnKind::Flag;
    } else if (column_.role == ColumnRole::Feature && (name_.is_code() || has_padded_codes()) &&
               all_known_numbers([](double value) { return value == std::floor(value); }) &&
               !read_categories(ColumnKind::Category, !request_.is_named)) {
      column_.kind = ColumnKind::Id;
    }
  }

  /// As postcodes are.
  bool has_padded_codes() const {
    const CellSample sample = cells_.sample();
    return std::ranges::any_of(sample, has_leading_zero) && !name_.is_amount() &&
           std::ranges::all_of(sample, [&](std::string_view cell) {
             return cell.size() == sample[0].size() && cell.size() > 3;
           });
  }

  /// " kg" if all cells end so after their digits.
  std::string_view common_unit() const {
    constexpr size_t kLongestUnit = 8;
    std::string_view unit;
    for (const std::string_view cell : cells_.sample()) {
      if (is_gap(cell)) continue;
      const std::string_view ending = cell.substr(cell.find_last_of("0123456789") + 1);
      const bool is_unit = ending.size() > 1 && ending.size() <= kLongestUnit &&
                           ending.size() < cell.size() &&
                           !parse_shown_number('1' + std::string(ending), false);
      if (!is_unit || (!unit.empty() && unit != ending)) return {};
      unit = ending;
    }
    return unit;
  }

  void set_empty() {
    column_.kind = ColumnKind::Empty;
    column_.numbers = {};
  }

  void look_at_text() {
    CellSample sample = cells_.sample();
    std::erase_if(sample, [&](std::string_view cell) { return is_gap(cell); });
    if (!fill(column_.numbers, parse_yes_or_no)) {
      column_.kind = column_.role == ColumnRole::Label ? ColumnKind::Category : ColumnKind::Flag;
      return;
    }
    const auto is_pair_of_flags = [](std::string_view cell) {
      return cell == "0,0" || cell == "0,1" || cell == "1,0" || cell == "1,1";
    };
    const bool are_pairs = table_.separator != ';' && std::ranges::all_of(sample, is_pair_of_flags);
    if (name_.is_code() && column_.role == ColumnRole::Feature && !are_dates(sample))
      return look_at_words(sample);
    if (!are_pairs && (most_are(sample, is_shown_number) || !common_unit().empty()) &&
        !read_shown_numbers())
      return;
    if (column_.role != ColumnRole::Label && (are_dates(sample) || are_dates_with_words(sample)))
      return read_dates();
    if (std::vector<double> first; !sample.empty() && parse_list(sample[0], first) > 0) {
      const auto fault = read_lists(std::ssize(first));
      if (!fault) return;
      // Whole numbers may be tags, of which a cell has any count.
      const auto is_vector = [&, width = first.size()](std::string_view cell) {
        return cell.find('.') != cell.npos && width > 1 && parse_list(cell, first) == width;
      };
      if (most_are(sample, is_vector)) refuse_as(*fault, "a list as long as the others");
    }
    if (are_amounts_with_words(sample)) {
      if (const auto fault = read_shown_numbers())
        refuse_as(*fault, "a number, as the other cells are");
    }
    look_at_words(sample);
  }

  /// As categories, a thousand amounts and one "refused" would lose what the amounts say.
  bool are_amounts_with_words(const CellSample& sample) const {
    CellSample numbers, words;
    for (const std::string_view cell : sample)
      (is_shown_number(cell) ? numbers : words).push_back(cell);
    // Among lists of any length, "3" and "3,17" are lists too.
    std::vector<double> items;
    if (most_are(words, [&](std::string_view cell) { return parse_list(cell, items) > 0; }))
      return false;
    const size_t distinct = count_distinct(numbers);
    if (distinct <= kMaxGrades)
      return distinct == numbers.size() && words.size() == 1 && distinct > 1;
    return !name_.is_code() && (10 * words.size() <= numbers.size() || count_distinct(words) <= 3);
  }

  /// The same for dates and "never".
  static bool are_dates_with_words(const CellSample& sample) {
    CellSample dates, words;
    for (const std::string_view cell : sample) (parse_date(cell) ? dates : words).push_back(cell);
    return count_distinct(dates) > kMaxGrades && count_distinct(words) <= 3;
  }

  static bool are_tags(const CellSample& sample) {
    CellSample tags;
    for (const std::string_view cell : sample) {
      std::ranges::copy(split_tags(cell), std::back_inserter(tags));
    }
    if (most_are(sample, [](std::string_view cell) {
          return cell.starts_with('[') && cell.ends_with(']');
        }))
      return true;
    const size_t distinct = count_distinct(tags);
    return 10 * tags.size() > 11 * sample.size() &&
           (distinct < count_distinct(sample) ||
            (distinct > kMaxGrades && tags.size() > 3 * sample.size() &&
             2 * distinct < tags.size()));
  }

  void look_at_words(const CellSample& sample) {
    column_.kind = ColumnKind::Category;
    if (column_.role == ColumnRole::Label) return;
    if (column_.role == ColumnRole::Time && request_.is_named) return read_dates();
    const bool has_tags = are_tags(sample);
    const auto is_sentence = [](std::string_view cell) {
      return std::ranges::count(cell, ' ') > 3;
    };
    const bool is_prose = !has_tags && !request_.is_named && most_are(sample, is_sentence) &&
                          2 * count_distinct(sample) > sample.size() && sample.size() > 2;
    if (!is_prose && read_categories(has_tags ? ColumnKind::Tags : ColumnKind::Category,
                                     !has_tags && !request_.is_named)) {
      return;
    }
    const auto has_space = [](std::string_view cell) { return cell.find(' ') != cell.npos; };
    column_.kind = most_are(sample, has_space) ? ColumnKind::Text : ColumnKind::Id;
    column_.numbers = {};
  }

  const TextTable& table_;
  const Cells& cells_;
  const ColumnRequest& request_;
  const ReadOptions& options_;
  ListedGaps gaps_;
  ColumnName name_;
  Column column_;
  bool is_plain_ = false;
};

}  // namespace

ListedGaps::ListedGaps(const TextTable& table, size_t column, const ReadOptions& options) {
  for (const std::string& entry : options.missing) {
    const size_t mark = entry.find('=');
    if (mark != entry.npos && table.find(entry.substr(0, mark)) != column) continue;
    words_.push_back(entry.substr(mark + 1));
    if (const auto number = parse_number(words_.back())) numbers_.push_back(*number);
  }
}

ReadColumn read_column(const TextTable& table, const ColumnRequest& request,
                       const ReadOptions& options) {
  return ColumnReader(table, request, options).read();
}

bool are_dates(const CellSample& sample) {
  const auto count = [&](const auto& holds) { return std::ranges::count_if(sample, holds); };
  const auto dates = count([](std::string_view cell) { return parse_date(cell).has_value(); });
  return dates > 0 && 5 * dates >= 4 * (std::ssize(sample) - count(is_missing_value));
}

bool are_timestamps(const CellSample& sample) {
  return !sample.empty() && std::ranges::all_of(sample, [](std::string_view cell) {
    return is_missing_value(cell) || seconds_of_timestamp(parse_number(cell).value_or(0));
  });
}

size_t count_distinct(CellSample sample) {
  std::ranges::sort(sample);
  return std::unique(sample.begin(), sample.end()) - sample.begin();
}

}  // namespace gnn::detail
