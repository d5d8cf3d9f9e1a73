#include "gnn/internal/base/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"

namespace gnn::detail {
namespace {

constexpr size_t kLongestName = 64;

std::string simplified(std::string_view name) {
  std::string letters = lower_case(name.substr(0, kLongestName));
  std::erase_if(letters, [](char c) { return c == '_' || c == '-' || c == ' '; });
  return letters;
}

size_t edit_distance(const std::string& a, const std::string& b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t changed = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({changed, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string_view> closest(std::string_view name,
                                        std::span<const std::string_view> known) {
  constexpr size_t kMaxEdits = 2;
  const std::string typed = simplified(name);
  const auto distance = [&](std::string_view choice) {
    const std::string meant = simplified(choice);
    const bool overlaps =
        typed.size() > kMaxEdits && (meant.find(typed) != std::string::npos ||
                                     typed.starts_with(meant) || typed.ends_with(meant));
    const size_t edits = edit_distance(typed, meant);
    // Two short names are a few edits apart without being alike.
    const bool is_alike = 2 * edits <= std::max(typed.size(), meant.size());
    return std::min(is_alike ? edits : kLongestName, overlaps ? kMaxEdits : kLongestName);
  };
  const auto best = std::ranges::min_element(known, {}, distance);
  if (best == known.end() || distance(*best) > kMaxEdits) return std::nullopt;
  return *best;
}

std::string suggestion(std::string_view name, std::span<const std::string_view> known) {
  if (known.empty()) return "there are none to choose from";
  const std::string choices = fmt::format("the choices are {}", fmt::join(known, ", "));
  const auto meant = closest(name, known);
  return meant ? fmt::format("did you mean '{}'? ({})", *meant, choices) : choices;
}

size_t position_of_name(std::string_view op, std::string_view noun, std::string_view name,
                        std::span<const std::string_view> known) {
  const auto found = std::ranges::find(known, simplified(name), simplified);
  GNN_CHECK(found != known.end(), op, "there is no {} '{}'; {}", noun, name.substr(0, kLongestName),
            suggestion(name, known));
  return found - known.begin();
}

}  // namespace gnn::detail
