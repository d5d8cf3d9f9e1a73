#pragma once

// Data-parallel training, in which each rank has a replica of the model. Every rank makes these
// calls.

#include <gnn/nn/module.h>

#include <map>

namespace gnn::detail {

/// Gives all ranks the first one's weights, buffers and random generator. Shards stay as they are.
void broadcast_model(const Module& model, const std::vector<Parameter>& trained);
void broadcast_buffers(const Module& model);

/// Forward and backward. Dense gradients, and the loss that it returns, are the mean over all
/// ranks by their shares of the batch. Row-sparse gradients are weighed, and not yet exchanged.
Tensor compute_mean_gradients(const std::vector<Parameter>& trained,
                              const std::function<Tensor()>& loss,
                              const std::function<Tensor(const Tensor&)>& scale_loss);
/// Brings the row-sparse gradients of all ranks to where the rows are.
void exchange_row_gradients(const std::vector<Parameter>& trained);

std::map<std::string, double> mean_over_ranks(std::map<std::string, double> metrics);
bool on_any_rank(bool holds);
/// With no handshake: for an update, which exchange_row_gradients has opened.
void all_reduce_in_update(const Tensor& values);

/// Every rank runs its `work`. If it throws on one, this does on all.
void fail_together(const std::function<void()>& work);

}  // namespace gnn::detail
