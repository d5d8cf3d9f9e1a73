#pragma once

#include <string_view>

namespace gnn::pipeline {

/// Whether register_model has added this name, in any letter case.
bool is_registered_by_user(std::string_view name);

}  // namespace gnn::pipeline
