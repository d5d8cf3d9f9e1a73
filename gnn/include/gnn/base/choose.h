#pragma once

// Options that are given by name, such as "mean".

#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace gnn {

namespace detail {
size_t position_of_name(std::string_view op, std::string_view noun, std::string_view name,
                        std::span<const std::string_view> known);
}

template <class Value>
using Named = std::pair<std::string_view, Value>;

/// The value that has this name. As in PyG, letter case, '_', '-' and spaces do not count. For an
/// unknown name it throws an Error that suggests the nearest and lists them all.
///
///     gnn::choose<int>("MyConv", "side", name, {{"left", -1}, {"right", 1}})
template <class Value, size_t Count>
const Value& choose(std::string_view op, std::string_view noun, std::string_view name,
                    const Named<Value> (&choices)[Count]) {
  std::vector<std::string_view> known;
  for (const auto& choice : choices) known.push_back(choice.first);
  return choices[detail::position_of_name(op, noun, name, known)].second;
}

}  // namespace gnn
