#pragma once

// A state_dict's names depend on what the model was wrapped in when it was saved.

#include <gnn/nn/module.h>

namespace gnn::detail {

/// `state`, with each entry under the one of a model's `names` that it stands for. Names may differ
/// in the parts "module" and "_orig_mod", and in a prefix that all entries share. An entry that
/// stands for no name, or for several, keeps its own.
StateDict match_names(const StateDict& state, const std::vector<std::string>& names);

/// A line for an error, if `state` has all the `parameters` under a prefix, beside other entries.
/// Otherwise empty.
std::string prefix_advice(const StateDict& state,
                          const std::vector<std::pair<std::string, Parameter>>& parameters);

}  // namespace gnn::detail
