#include "gnn/src/nn/state_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

namespace gnn::detail {
namespace {

/// DataParallel, DistributedDataParallel and PyG's BatchNorm keep what they wrap in `module`, and
/// torch.compile in `_orig_mod`.
std::string without_wrappers(std::string_view name) {
  std::string bare;
  for (size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.')) {
    const std::string_view part = name.substr(0, dot + 1);
    if (part != "module." && part != "_orig_mod.") bare += part;
    name.remove_prefix(part.size());
  }
  return bare.append(name);
}

std::vector<std::string> bare_names_of(const auto& entries) {
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const auto& entry : entries) names.push_back(without_wrappers(entry.first));
  return names;
}

/// Finds a model's names by what they are without wrappers.
class NameFinder {
 public:
  explicit NameFinder(const std::vector<std::string>& names) {
    for (const std::string& name : names) by_bare_name_.emplace(without_wrappers(name), name);
  }

  bool has(std::string_view bare) const { return by_bare_name_.contains(stem(bare)); }

  /// Empty unless there is just one.
  std::string only(std::string_view bare) const {
    const std::string_view known = stem(bare);
    if (by_bare_name_.count(known) != 1) return {};
    return fmt::format("{}{}", by_bare_name_.find(known)->second, bare.substr(known.size()));
  }

 private:
  /// A buffer that is a graph has entries below its own name, such as "edges.size".
  std::string_view stem(std::string_view bare) const {
    return by_bare_name_.contains(bare) ? bare : bare.substr(0, bare.rfind('.'));
  }

  std::multimap<std::string, std::string_view, std::less<>> by_bare_name_;
};

/// The length of the shortest prefix of all the names after which the model knows the most.
size_t shared_prefix_length(const std::vector<std::string>& bare_names, const NameFinder& model) {
  constexpr int kMaxParts = 8;
  size_t best = 0, length = 0;
  std::ptrdiff_t most = 0;
  for (int parts = 0; parts <= kMaxParts; ++parts) {
    const std::ptrdiff_t known = std::ranges::count_if(
        bare_names, [&](std::string_view name) { return model.has(name.substr(length)); });
    if (known > most) {
      most = known;
      best = length;
    }
    const std::string_view first = bare_names.front();
    length = first.find('.', length) + 1;
    const auto shares = [&](std::string_view name) {
      return name.starts_with(first.substr(0, length));
    };
    if (length == 0 || !std::ranges::all_of(bare_names, shares)) break;
  }
  return best;
}

}  // namespace

StateDict match_names(const StateDict& state, const std::vector<std::string>& names) {
  const std::set<std::string_view> exact(names.begin(), names.end());
  const auto is_exact = [&](const auto& entry) { return exact.contains(entry.first); };
  if (std::ranges::all_of(state, is_exact)) return state;

  const NameFinder model(names);
  const std::vector<std::string> bare_names = bare_names_of(state);
  const size_t prefix = shared_prefix_length(bare_names, model);
  // An entry that has a name exactly goes before any that has it but for a wrapper.
  std::set<std::string> taken;
  for (const auto& entry : state) {
    if (prefix == 0 && is_exact(entry)) taken.insert(entry.first);
  }
  StateDict matched = state;
  for (size_t i = 0; i < state.size(); ++i) {
    const std::string name = model.only(std::string_view(bare_names[i]).substr(prefix));
    if (!name.empty() && taken.insert(name).second) matched[i].first = name;
  }
  return matched;
}

std::string prefix_advice(const StateDict& state,
                          const std::vector<std::pair<std::string, Parameter>>& parameters) {
  constexpr size_t kMaxListed = 4;
  if (parameters.empty()) return {};
  const std::vector<std::string> wanted = bare_names_of(parameters), given = bare_names_of(state);
  const std::set<std::string_view> present(given.begin(), given.end());
  std::vector<std::string> prefixes;
  for (size_t i = 0; i < given.size() && prefixes.size() < kMaxListed; ++i) {
    if (!given[i].ends_with('.' + wanted.front())) continue;
    const std::string bare = given[i].substr(0, given[i].size() - wanted.front().size());
    const auto is_present = [&](const std::string& name) { return present.contains(bare + name); };
    const auto is_under = [&](const std::string& name) { return name.starts_with(bare); };
    if (!std::ranges::all_of(wanted, is_present) || std::ranges::all_of(given, is_under)) continue;
    // As the entry spells it, with any wrappers among its parts.
    const std::string& name = state[i].first;
    size_t length = 0;
    for (size_t matched = 0; matched < bare.size();) {
      const size_t end = name.find('.', length) + 1;
      matched += without_wrappers(std::string_view(name).substr(length, end - length)).size();
      length = end;
    }
    prefixes.push_back(fmt::format("'{}'", name.substr(0, length)));
  }
  if (prefixes.empty()) return {};
  return fmt::format(
      "The model's parameters are under {}; load those alone with select_prefix, or with "
      "--weights-prefix",
      fmt::join(prefixes, " and under "));
}

}  // namespace gnn::detail
