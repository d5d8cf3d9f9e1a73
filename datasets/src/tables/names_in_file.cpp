#include "datasets/internal/names_in_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "gnn/internal/base/text.h"
#include "io/internal/table/fields.h"
#include "io/internal/table/unicode.h"

namespace gnn::detail {
namespace {

uint32_t hash_of_name(std::string_view name) {
  return static_cast<uint32_t>(std::hash<std::string_view>()(name));
}

}  // namespace

bool has_leading_zero(std::string_view name) {
  return name.size() > 1 && name[0] == '0' && name[1] >= '0' && name[1] <= '9';
}

int64_t NamesInFile::small_value(std::string_view name) const {
  constexpr size_t kMaxDigits = 8;
  if (name.empty() || name.size() > kMaxDigits || has_leading_zero(name)) return -1;
  int64_t value = 0;
  for (const char digit : name) {
    if (digit < '0' || digit > '9') return -1;
    value = 10 * value + (digit - '0');
  }
  return value < small_limit_ ? value : -1;
}

size_t NamesInFile::slot_of(std::string_view name, uint32_t hash) const {
  for (size_t at = hash;; ++at) {
    at &= slots_.size() - 1;
    const Slot& slot = slots_[at];
    if (slot.number < 0 || (slot.hash == hash && names_[slot.number] == name)) return at;
  }
}

int64_t NamesInFile::find_spelling(std::string_view name) const {
  const int64_t value = small_value(name);
  const int64_t number = value < 0 ? slots_[slot_of(name, hash_of_name(name))].number
                         : value < std::ssize(small_numbers_) ? small_numbers_[value]
                                                              : -1;
  if (number >= 0 || other_spellings_.empty()) return number;
  const auto other = other_spellings_.find(std::string(name));
  return other == other_spellings_.end() ? -1 : other->second;
}

void NamesInFile::add(std::string_view name) {
  const auto number = static_cast<int32_t>(size());
  names_.emplace_back(name);
  if (const int64_t value = small_value(name); value >= 0) {
    if (value >= std::ssize(small_numbers_)) small_numbers_.resize(value + 1, -1);
    small_numbers_[value] = number;
    return;
  }
  if (2 * ++hashed_ > slots_.size()) {
    for (const Slot& slot : std::exchange(slots_, std::vector<Slot>(2 * slots_.size()))) {
      if (slot.number < 0) continue;
      size_t at = slot.hash & (slots_.size() - 1);
      while (slots_[at].number >= 0) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = slot;
    }
  }
  const uint32_t hash = hash_of_name(name);
  slots_[slot_of(name, hash)] = {hash, number};
}

int64_t NamesInFile::number_of(std::string_view name) {
  if (const int64_t number = find_spelling(name); number >= 0) return number;
  if (!is_ascii(name)) {
    if (const std::string normal = normal_form(name); normal != name) {
      const int64_t number = find_spelling(normal);
      if (number >= 0) return other_spellings_[std::string(name)] = number;
      other_spellings_[normal] = size();
    }
  }
  add(name);
  return size() - 1;
}

int64_t NamesInFile::find(std::string_view name) const {
  if (const int64_t number = find_spelling(name); number >= 0) return number;
  if (!is_ascii(name)) return find_spelling(normal_form(name));
  const auto whole = name.find('.') != name.npos ? parse_integer(name) : std::nullopt;
  return whole ? find_spelling(std::to_string(*whole)) : -1;
}

std::vector<int64_t> NamesInFile::settle(bool decimal_comma) {
  slots_ = {};
  small_numbers_ = {};
  std::vector<std::pair<int64_t, size_t>> values;
  for (const std::string& name : names_) {
    const std::optional<int64_t> value = parse_integer(name, decimal_comma);
    if (!value || has_leading_zero(name) || name.starts_with('+')) return {};
    values.emplace_back(*value, values.size());
  }
  if (!std::ranges::is_sorted(values)) std::ranges::sort(values);
  std::vector<int64_t> renumbered(names_.size());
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
  NamesInFile with_capitals;
  std::vector<const std::string*> spellings;
  for (const std::string& name : names_) {
    if (std::ranges::none_of(name, [](char c) { return c >= 'A' && c <= 'Z'; })) continue;
    const std::string lower = lower_case(name);
    const int64_t number = with_capitals.number_of(lower);
    const std::string* twin = number < std::ssize(spellings) ? spellings[number]
                              : find_spelling(lower) >= 0    ? &lower
                                                             : nullptr;
    if (twin != nullptr) {
      return notes.push_back(fmt::format("{}: {} and {} are two ids, since letter case counts",
                                         file, in_quotes(*twin), in_quotes(name)));
    }
    spellings.push_back(&name);
  }
}

}  // namespace gnn::detail
