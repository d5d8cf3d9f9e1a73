#include <fmt/format.h>
#include <gnn/io/state_dict.h>

#include <algorithm>

#include "gnn/internal/base/check.h"
#include "gnn/internal/nn/state_dict.h"
#include "io/internal/file.h"

namespace gnn {

using namespace detail;

namespace {

std::string first_parts_of(const StateDict& state) {
  constexpr size_t kListed = 10;
  std::vector<std::string> parts;
  for (const auto& [name, value] : state) {
    const std::string part = excerpt(std::string_view(name).substr(0, name.find('.')));
    if (std::ranges::find(parts, part) != parts.end()) continue;
    if (parts.size() == kListed) return fmt::format("{} and others", fmt::join(parts, ", "));
    parts.push_back(part);
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace

StateDict select_prefix(const StateDict& state, std::string_view prefix) {
  GNN_CHECK(!state.empty(), "select_prefix", "the state_dict is empty");
  const std::string dotted = with_last_dot(prefix);
  StateDict selected;
  for (const auto& [name, value] : state) {
    if (name.starts_with(dotted)) selected.emplace_back(name.substr(dotted.size()), value);
  }
  GNN_CHECK(!selected.empty(), "select_prefix", "no name starts with {}; they start with {}",
            excerpt(dotted), first_parts_of(state));
  return selected;
}

StateDict rename_prefix(StateDict state, std::string_view from, std::string_view to) {
  const std::string old_prefix = with_last_dot(from), new_prefix = with_last_dot(to);
  for (auto& [name, value] : state) {
    if (name.starts_with(old_prefix)) name.replace(0, old_prefix.size(), new_prefix);
  }
  return state;
}

}  // namespace gnn
