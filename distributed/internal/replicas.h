#pragma once

// What a Trainer does besides, when each of several ranks has a copy of its model.

#include <gnn/train/fit.h>
#include <gnn/train/loss_scaler.h>

namespace gnn::detail {

/// Gives all ranks the first one's weights, buffers and random generator. Shards stay as they are.
void broadcast_model(const Module& model, const std::vector<Parameter>& trained);
void broadcast_buffers(const Module& model);

/// Forward and backward. Dense gradients, and the loss that it returns, are the mean over all
/// ranks by their shares of the batch. Row-sparse gradients are weighed, and not yet exchanged.
Tensor compute_mean_gradients(const std::vector<Parameter>& trained, const LossFunction& loss,
                              LossScaler* scaler);
/// Brings the row-sparse gradients of all ranks to where the rows are.
void exchange_row_gradients(const std::vector<Parameter>& trained);

Metrics mean_over_ranks(Metrics metrics);
bool on_any_rank(bool holds);

}  // namespace gnn::detail
