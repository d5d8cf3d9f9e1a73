#pragma once

// Names that users type: options, and the keys of configurations.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gnn::detail {

/// The one of `known` that `name` is likely a slip for.
std::optional<std::string_view> closest(std::string_view name,
                                        std::span<const std::string_view> known);

/// "did you mean 'x'?" if there is such a one, and a list of them all.
std::string suggestion(std::string_view name, std::span<const std::string_view> known);

/// The position of `name` among `known`. As in PyG, letter case, '_', '-' and spaces do not count.
size_t position_of_name(std::string_view op, std::string_view noun, std::string_view name,
                        std::span<const std::string_view> known);

template <class Value>
using Named = std::pair<std::string_view, Value>;

template <class Value, size_t Count>
const Value& choose(std::string_view op, std::string_view noun, std::string_view name,
                    const Named<Value> (&choices)[Count]) {
  std::vector<std::string_view> known;
  for (const auto& choice : choices) known.push_back(choice.first);
  return choices[position_of_name(op, noun, name, known)].second;
}

}  // namespace gnn::detail
