#pragma once

#include <gnn/core/tensor.h>

#include <string_view>

namespace gnn::pipeline {

/// Whether register_model has added this name, in any letter case.
bool is_registered_by_user(std::string_view name);

/// Whether it is among model_names().
bool is_registered(const std::string& name);

/// A user's model may give anything.
void require_output_shape(std::string_view model, const Tensor& out, int64_t rows, int64_t columns);

}  // namespace gnn::pipeline
