#include "datasets/src/formats/names_in_file.h"

#include <fmt/core.h>

#include <charconv>
#include <numeric>

#include "gnn/src/base/text.h"
#include "io/src/fields.h"
#include "io/src/file.h"

namespace gnn::detail {
namespace {

constexpr uint32_t kSmall = 10'000'000;

bool has_leading_zero(const std::string& name) {
  return name.size() > 1 && name[0] == '0' && name[1] >= '0' && name[1] <= '9';
}

}  // namespace

int64_t NamesInFile::number_of(const std::string& name) {
  uint32_t value = kSmall;
  const char* end = name.data() + name.size();
  if (std::from_chars(name.data(), end, value).ptr != end || value >= kSmall ||
      has_leading_zero(name)) {
    const auto [entry, is_new] = numbers_.try_emplace(name, size());
    if (is_new) names_.push_back(name);
    return entry->second;
  }
  if (value >= small_numbers_.size()) small_numbers_.resize(value + 1, -1);
  if (small_numbers_[value] < 0) {
    small_numbers_[value] = static_cast<int32_t>(size());
    names_.push_back(name);
  }
  return small_numbers_[value];
}

std::vector<int64_t> NamesInFile::settle(bool decimal_comma) {
  numbers_.clear();
  small_numbers_.clear();
  std::vector<int64_t> renumbered(names_.size());
  std::iota(renumbered.begin(), renumbered.end(), 0);
  std::vector<std::pair<int64_t, size_t>> values;
  for (const std::string& name : names_) {
    const std::optional<int64_t> value = parse_integer(name, decimal_comma);
    if (!value || has_leading_zero(name) || name.starts_with('+')) return renumbered;
    values.emplace_back(*value, values.size());
  }
  std::ranges::sort(values);
  names_.clear();
  for (size_t i = 0; i < values.size(); ++i) {
    if (i == 0 || values[i].first != values[i - 1].first) {
      names_.push_back(std::to_string(values[i].first));
    }
    renumbered[values[i].second] = size() - 1;
  }
  return renumbered;
}

void NamesInFile::note_twins(const std::string& file, std::vector<std::string>& notes) const {
  std::unordered_map<std::string, const std::string*> with_capitals;
  for (const std::string& name : names_) {
    const std::string lower = lower_case(name);
    if (lower == name) continue;
    const std::string* twin = numbers_.contains(lower) ? &lower : with_capitals[lower];
    if (twin != nullptr) {
      return notes.push_back(fmt::format("{}: {} and {} are two names, since letter case counts",
                                         file, excerpt(*twin), excerpt(name)));
    }
    with_capitals[lower] = &name;
  }
}

bool NamesInFile::are_own_numbers() const {
  for (size_t i = 0; i < names_.size(); ++i) {
    if (names_[i] != std::to_string(i)) return false;
  }
  return true;
}

}  // namespace gnn::detail
