#pragma once

// Names that users type: options, and the keys of configurations.

#include <gnn/base/choose.h>

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace gnn::detail {

/// The one of `known` that `name` is likely a slip for.
std::optional<std::string_view> closest(std::string_view name,
                                        std::span<const std::string_view> known);

/// "did you mean 'x'?" if there is such a one, and a list of them all.
std::string suggestion(std::string_view name, std::span<const std::string_view> known);

}  // namespace gnn::detail
