#pragma once

// What the importer needs of messages beyond their public ops. It builds them from a file's ops,
// over edges or over plain rows.

#include <gnn/layers/message.h>

namespace gnn::detail {

/// False under a NoFusionGuard.
bool fusion_enabled();
/// Adds a line to what explain() returns.
void note_path(const std::string& line);

/// As Edges::shared, with no graph.
Message shared_message(const Tensor& value);
/// Over the last dimension, in the accumulator's type.
Message sum_of_features(const Message& x);
/// Over the last dimension. `weight` and `bias` may each be undefined.
Message layer_norm(const Message& x, const Tensor& weight, const Tensor& bias, double eps);
Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double eps);
/// Computes a message that was made of plain rows alone.
Tensor evaluate_rows(const Message& rows);

}  // namespace gnn::detail
