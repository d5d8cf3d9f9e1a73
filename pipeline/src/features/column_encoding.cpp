#include "pipeline/src/features/column_encoding.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <unordered_map>

#include "datasets/internal/columns.h"
#include "gnn/internal/base/check.h"
#include "io/internal/table/fields.h"
#include "io/internal/table/unicode.h"
#include "pipeline/src/features/table_encoding.h"

namespace gnn {
namespace detail {
namespace {

using NumberScaling = ColumnEncoding::Scaling;

constexpr double kDay = 86'400;
constexpr double kPeriods[] = {kDay, 7 * kDay, 365.2425 * kDay};
/// Up to this many categories all get a feature. Of more, only those that training has twice.
constexpr size_t kFewCategories = 32;
constexpr size_t kMaxTableCategories = size_t{1} << 16;

/// Far values grow by their logarithm, so that they neither swamp a layer nor overflow fp16.
double scaled_number(const NumberScaling& scaling, double value) {
  constexpr double kFar = 5;
  const double z = (value - scaling.center) / scaling.scale;
  return std::abs(z) <= kFar ? z : std::copysign(kFar + std::log1p(std::abs(z) - kFar), z);
}

bool varies(const std::vector<double>& values) {
  return std::ranges::adjacent_find(values, std::not_equal_to()) != values.end();
}

/// Pulls the outer hundredths in, so that one slip of the pen does not flatten all other values.
void clip_outliers(std::vector<double>& values) {
  const auto tail = static_cast<std::ptrdiff_t>((values.size() + 80) / 100);
  if (tail == 0) return;
  std::ranges::nth_element(values, values.begin() + tail);
  const double low = values[tail];
  std::ranges::nth_element(values, values.end() - 1 - tail);
  const double high = *(values.end() - 1 - tail);
  if (low == high) return;
  for (double& value : values) value = std::clamp(value, low, high);
}

NumberScaling scaling_of_values(std::vector<double> values) {
  if (std::ranges::all_of(values, [](double value) { return value == 0 || value == 1; }))
    return {0, 1};
  const auto zeros = static_cast<double>(std::ranges::count(values, 0.0));
  const bool is_mostly_zero = zeros >= (1 - kSparseShare) * static_cast<double>(values.size());
  if (is_mostly_zero) std::erase(values, 0.0);
  clip_outliers(values);
  const auto count = static_cast<double>(values.size());
  double center = 0, squares = 0;
  if (!is_mostly_zero) {
    for (const double value : values) center += value - values[0];
    center = values[0] + center / count;
  }
  for (const double value : values) squares += (value - center) * (value - center);
  return {center, std::sqrt(squares / count)};
}

double phase_of(double seconds, double period) {
  return 2 * std::numbers::pi * (seconds / period - std::floor(seconds / period));
}

void fit_numbers(ColumnEncoding& encoding, const Column& column,
                 const std::vector<bool>& is_training) {
  bool has_gap = false, has_value = false;
  for (int64_t k = 0; k < column.width; ++k) {
    std::vector<double> values;
    const auto gather = [&](bool takes_all_rows) {
      values.clear();
      for (size_t row = 0; row < is_training.size(); ++row) {
        const double value = column.numbers[row * column.width + k];
        if (!std::isnan(value) && (takes_all_rows || is_training[row])) values.push_back(value);
        if (is_training[row]) (std::isnan(value) ? has_gap : has_value) = true;
      }
    };
    gather(false);
    // What the training rows have all alike may still tell their neighbours apart.
    if (!varies(values)) gather(true);
    NumberScaling& scaling = encoding.scalings.emplace_back();
    if (!varies(values)) continue;
    scaling = scaling_of_values(values);
    if (scaling.scale == 0) continue;
    for (const double value : values) scaling.fill += scaled_number(scaling, value);
    scaling.fill /= static_cast<double>(values.size());
    if (column.kind != ColumnKind::Date) continue;
    const auto [first, last] = std::ranges::minmax(values);
    for (const double period : kPeriods) {
      const auto is_out_of_step = [&, start = first](double seconds) {
        return std::fmod(seconds - start, period) != 0;
      };
      if (last - first > period && std::ranges::any_of(values, is_out_of_step))
        encoding.periods.push_back(period);
    }
  }
  encoding.flags_others = has_gap && has_value;
}

/// The distinct categories in a cell. A gap is the category "".
std::vector<std::string> keys_in(std::string_view text, ColumnKind kind) {
  if (kind != ColumnKind::Tags) return {category_key(text)};
  std::vector<std::string> keys;
  for (const std::string_view tag : split_tags(text)) keys.push_back(category_key(tag));
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  return keys;
}

/// For a code plus 1.
std::string_view text_at(const Column& column, size_t place) {
  return place == 0 ? std::string_view() : column.texts[place - 1];
}

void fit_categories(ColumnEncoding& encoding, const Column& column,
                    const std::vector<bool>& is_training) {
  if (std::ranges::adjacent_find(column.codes, std::not_equal_to()) == column.codes.end()) return;
  std::vector<int64_t> rows_with(column.texts.size() + 1);
  for (size_t row = 0; row < is_training.size(); ++row) {
    rows_with[column.codes[row] + 1] += is_training[row] ? 1 : 0;
  }
  std::unordered_map<std::string, int64_t> counts;
  for (size_t place = 0; place < rows_with.size(); ++place) {
    if (rows_with[place] == 0) continue;
    for (const std::string& key : keys_in(text_at(column, place), column.kind)) {
      counts[key] += rows_with[place];
    }
  }
  std::vector<std::pair<int64_t, std::string>> common_first;
  for (const auto& [key, count] : counts) {
    if (count > 1 || counts.size() <= kFewCategories) common_first.emplace_back(-count, key);
  }
  std::ranges::sort(common_first);
  common_first.resize(std::min(common_first.size(), kMaxTableCategories));
  for (auto& entry : common_first) encoding.categories.push_back(std::move(entry.second));
  std::ranges::sort(encoding.categories);
  encoding.flags_others = !common_first.empty() && common_first.size() < counts.size();
}

void encode_numbers(const ColumnEncoding& encoding, const Column& column, int64_t rows,
                    FeatureSink& sink) {
  const int64_t width = std::ssize(encoding.scalings);
  const bool is_empty = column.kind == ColumnKind::Empty;
  GNN_CHECK(is_empty || (column.has_cells() && column.has_numbers() && column.width == width &&
                         (column.kind == ColumnKind::Date) == (encoding.kind == ColumnKind::Date)),
            "FeatureEncoder", "the column {} was of the kind {} in training, and is {} now",
            in_quotes(column.name), to_string(encoding.kind), to_string(column.kind));
  for (int64_t row = 0; row < rows; ++row) {
    int64_t feature = 0;
    bool has_gap = false;
    double value = NAN;
    for (int64_t k = 0; k < width; ++k) {
      const NumberScaling& scaling = encoding.scalings[k];
      if (!is_empty) value = column.numbers[row * width + k];
      has_gap |= std::isnan(value);
      if (scaling.scale == 0) continue;
      sink.add(row, feature++, std::isnan(value) ? scaling.fill : scaled_number(scaling, value));
    }
    for (const double period : encoding.periods) {
      if (!has_gap) sink.add(row, feature, std::sin(phase_of(value, period)));
      if (!has_gap) sink.add(row, feature + 1, std::cos(phase_of(value, period)));
      feature += 2;
    }
    if (encoding.flags_others && has_gap) sink.add(row, feature, 1);
  }
}

/// A graph file may have taken codes for numbers, where the training data had words among them.
Column as_categories(const Column& column, int64_t rows) {
  GNN_CHECK(
      column.kind == ColumnKind::Empty || (column.has_cells() && column.kind <= ColumnKind::Flag),
      "FeatureEncoder", "the column {} held categories in training, and is of the kind {} now",
      in_quotes(column.name), to_string(column.kind));
  GNN_CHECK(column.numbers.empty() || column.width == 1, "FeatureEncoder",
            "the column {} held categories in training, and has {} numbers in a cell now",
            in_quotes(column.name), column.width);
  Column categories{.codes = std::vector<int32_t>(rows, -1)};
  std::unordered_map<double, int32_t> code_of;
  for (size_t row = 0; row < column.numbers.size(); ++row) {
    if (std::isnan(column.numbers[row])) continue;
    const auto [entry, is_new] = code_of.try_emplace(column.numbers[row], code_of.size());
    if (is_new) categories.texts.push_back(fmt::format("{}", entry->first));
    categories.codes[row] = entry->second;
  }
  return categories;
}

int64_t encode_categories(const ColumnEncoding& encoding, const Column& column, FeatureSink& sink) {
  const std::vector<std::string>& known = encoding.categories;
  // The features of each distinct cell, in one list.
  std::vector<int64_t> features, starts = {0};
  std::vector<bool> has_other(column.texts.size() + 1);
  for (size_t place = 0; place <= column.texts.size(); ++place) {
    for (const std::string& key : keys_in(text_at(column, place), encoding.kind)) {
      const auto found = std::ranges::lower_bound(known, key);
      if (found != known.end() && *found == key) {
        features.push_back(found - known.begin());
      } else if (!key.empty()) {
        has_other[place] = true;
      }
    }
    if (has_other[place] && encoding.flags_others) features.push_back(std::ssize(known));
    starts.push_back(std::ssize(features));
  }
  int64_t others = 0;
  for (int64_t row = 0; row < std::ssize(column.codes); ++row) {
    const int64_t place = column.codes[row] + 1;
    for (int64_t i = starts[place]; i < starts[place + 1]; ++i) sink.add(row, features[i], 1);
    others += has_other[place] ? 1 : 0;
  }
  return others;
}

}  // namespace

ColumnEncoding fit_column(const Column& column, const std::vector<bool>& is_training) {
  ColumnEncoding encoding{column.name, column.kind};
  (column.has_numbers() ? fit_numbers : fit_categories)(encoding, column, is_training);
  return encoding;
}

int64_t encode_column(const ColumnEncoding& encoding, const Column& column, int64_t rows,
                      FeatureSink& sink) {
  if (!encoding.scalings.empty()) {
    encode_numbers(encoding, column, rows, sink);
    return 0;
  }
  if (column.has_cells() && !column.has_numbers()) return encode_categories(encoding, column, sink);
  return encode_categories(encoding, as_categories(column, rows), sink);
}

}  // namespace detail

int64_t ColumnEncoding::width() const {
  return std::ranges::count_if(scalings, [](const Scaling& one) { return one.scale != 0; }) +
         2 * std::ssize(periods) + std::ssize(categories) + (flags_others ? 1 : 0);
}

}  // namespace gnn
