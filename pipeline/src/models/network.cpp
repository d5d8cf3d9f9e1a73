#include "pipeline/src/models/network.h"

#include <gnn/data/data_loader.h>
#include <gnn/layers/global_pool.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/reduce.h>
#include <gnn/sparse/partitioned_graph.h>

#include <numeric>

#include "gnn/internal/base/check.h"
#include "pipeline/src/models/registered.h"

namespace gnn::pipeline {
namespace {

using Form = FeatureEncoding::Form;

constexpr int64_t kGraphsAtOnce = 1024;

std::unique_ptr<NodeModel> make_body(const ModelSpec& spec) {
  const Architecture& architecture = spec.architecture;
  const auto width_of = [&](const FeatureEncoding& encoding) {
    return encoding.embedding_rows.empty() ? encoding.width : architecture.embedding_width;
  };
  const ModelRecipe& recipe = spec.recipe();
  ModelShape shape{width_of(spec.encoder.nodes), spec.outputs, architecture.edge_channels};
  if (spec.encoder.has_many_graphs) {
    shape = {shape.in_channels, architecture.hidden,
             recipe.takes_edge_features ? width_of(spec.encoder.edges) : 0, true};
  }
  std::unique_ptr<NodeModel> body = recipe.build(architecture, shape);
  GNN_CHECK(body != nullptr, architecture.name, "its recipe built no model");
  return body;
}

Scaling scaling_among_weights(const FeatureEncoding& encoding) {
  if (encoding.form != Form::Scaled || encoding.is_sparse) return {};
  return {tensor(encoding.mean).to(DType::Float32), tensor(encoding.scale).to(DType::Float32)};
}

Tensor looked_up(const Embedding& table, const Tensor& rows) {
  return rows.size(1) == 1 ? table(rows).squeeze(1) : sum(table(rows), 1);
}

}  // namespace

/// Keeps a scaling among the weights.
struct Network::Scaler : Module {
  explicit Scaler(const Scaling& given)
      : mean(add_statistic("mean", given.mean)), scale(add_statistic("scale", given.scale)) {}

  Tensor &mean, &scale;
};

struct Network::OfTables : Module {
  explicit OfTables(const ModelSpec& spec)
      : rate(spec.architecture.dropout),
        encoder(add<TypedEncoder>("encoder", spec.typed_spec(), spec.architecture,
                                  spec.architecture.hidden)),
        head(add<Linear>("head", spec.architecture.hidden, spec.outputs)) {
    if (spec.target_scaling.mean.defined())
      output_scaler = &add<Scaler>("output_scaling", spec.target_scaling);
  }

  Tensor forward(const TypedInputs& inputs) const {
    return head(dropout(relu(encoder.forward(inputs).first), rate, training()));
  }

  double rate;
  const TypedEncoder& encoder;
  const Linear& head;
  const Scaler* output_scaler = nullptr;
};

Network::Network(const ModelSpec& spec) : spec_(spec) {
  if (spec.typed) {
    of_tables_ = std::make_shared<OfTables>(spec);
    output_scaler_ = of_tables_->output_scaler;
    return;
  }
  body_ = make_body(spec);
  const Architecture& architecture = spec.architecture;
  const FeatureEncoder& encoder = spec.encoder;
  node_table_ = add_table("node_embedding", encoder.nodes);
  if (encoder.has_many_graphs && spec.recipe().takes_edge_features)
    edge_table_ = add_table("edge_embedding", encoder.edges);
  if (architecture.edge_channels > 0) {
    edge_lin_ = &body_->adopt(
        "edge_lin", std::make_shared<Linear>(encoder.edges.width, architecture.edge_channels));
  }
  if (encoder.has_many_graphs) {
    head_ = &body_->adopt(
        "head", mlp({architecture.hidden, architecture.hidden, spec.outputs}, {.norm = {}}));
  }
  const auto keep = [&](const char* name, const Scaling& scaling) {
    return scaling.mean.defined() ? &body_->adopt(name, std::make_shared<Scaler>(scaling))
                                  : nullptr;
  };
  node_scaler_ = keep("node_scaling", scaling_among_weights(encoder.nodes));
  edge_scaler_ = keep("edge_scaling", scaling_among_weights(encoder.edges));
  output_scaler_ = keep("output_scaling", spec.target_scaling);
}

Module& Network::module() const {
  if (body_ == nullptr) return *of_tables_;
  return *body_;
}

const Embedding* Network::add_table(const char* name, const FeatureEncoding& encoding) {
  if (encoding.embedding_rows.empty()) return nullptr;
  const int64_t rows =
      std::accumulate(encoding.embedding_rows.begin(), encoding.embedding_rows.end(), 0L);
  const bool is_sampled = spec_.architecture.is_sampled;
  EmbeddingOptions options;
  if (encoding.form == Form::Categories) options.padding_idx = rows;
  if (is_sampled) options.grad_storage = StorageKind::RowSparse;
  if (is_sampled && encoding.form == Form::NodeIds) options.storage = StorageKind::RowSparse;
  const int64_t spare_rows = options.padding_idx ? 1 : 0;
  const auto table =
      std::make_shared<Embedding>(rows + spare_rows, spec_.architecture.embedding_width, options);
  // From PyTorch's unit deviation, a row that is seldom seen would stay mostly noise.
  constexpr double kDeviation = 0.1;
  table->weight.assign(table->state_dict()[0].second * kDeviation);
  return &body_->adopt(name, table);
}

void Network::copy_input_scalings_to(FeatureEncoder& encoder) const {
  for (const auto& [scaler, into] :
       {std::pair(node_scaler_, &encoder.nodes), {edge_scaler_, &encoder.edges}}) {
    if (scaler == nullptr) continue;
    into->mean = scaler->mean.to_vector<double>();
    into->scale = scaler->scale.to_vector<double>();
  }
}

bool Network::is_static(const SideInputs& side) const {
  return body_ != nullptr && spec_.recipe().is_static &&
         (node_table_ == nullptr || side.are_nodes_in_order);
}

Data Network::embedded(Data data, const SideInputs& side, const Tensor& edge_ids) const {
  if (side.node_features.defined()) {
    data.x = side.node_features.row_sparse_data(Tensor(data.x).squeeze(1));
  } else if (side.are_nodes_in_order && !spec_.architecture.is_sampled) {
    data.x = Tensor(node_table_->weight).slice(0, 0, data.num_nodes());
  } else if (node_table_ != nullptr) {
    data.x = looked_up(*node_table_, data.x);
  }
  if (edge_table_ != nullptr) data.edge_attr = looked_up(*edge_table_, data.edge_attr);
  if (edge_lin_ == nullptr) return data;
  const SparseMatrix& all = side.edge_features;
  data.edge_attr = (*edge_lin_)(!all.defined()       ? Features(data.edge_attr)
                                : edge_ids.defined() ? Features(all[edge_ids])
                                                     : Features(all));
  return data;
}

Tensor Network::checked(Tensor out, int64_t rows) const {
  const int64_t columns = head_ == nullptr ? spec_.outputs : spec_.architecture.hidden;
  require_output_shape(spec_.architecture.name, out, rows, columns);
  return out;
}

Tensor Network::finished(const Tensor& out) const {
  if (output_scaler_ == nullptr) return out;
  return upcast(out) * output_scaler_->scale + output_scaler_->mean;
}

Tensor Network::forward(const Batch& data, const SideInputs& side) const {
  if (body_ == nullptr) return finished(of_tables_->forward(side.tables));
  const Tensor h = checked(body_->forward(embedded(data, side)), data.num_nodes());
  if (head_ == nullptr) return finished(h);
  return finished(head_->forward(global_add_pool(h, data.batch, data.num_graphs())));
}

Tensor Network::forward(const SampledBatch& batch, const SideInputs& side) const {
  SampledBatch inputs = batch;
  static_cast<Data&>(inputs) = embedded(batch, side, batch.e_id);
  return finished(checked(body_->forward_sampled(inputs), batch.batch_size));
}

Tensor Network::predict(const Batch& data, const SideInputs& side,
                        const LayerwiseOptions& layerwise) const {
  if (spec_.architecture.is_sampled && !is_partitioned(data.edge_index)) {
    const auto embed = [&](const Data& part) { return embedded(part, side); };
    return finished(checked(body_->forward_large(data, embed, layerwise), data.num_nodes()));
  }
  if (data.num_graphs() <= kGraphsAtOnce) return forward(data, side);
  std::vector<Tensor> parts;
  for (const Batch& batch : DataLoader(data, {.batch_size = kGraphsAtOnce})) {
    parts.push_back(forward(batch, side));
  }
  return cat(parts);
}

Tensor Network::loss(const Tensor& out, const Tensor& labels, const Tensor& weights) const {
  if (spec_.task == Task::Classification) {
    if (!weights.defined()) return cross_entropy(out, labels);
    // Divided by the rows and not by their weights, the batches and the ranks add up.
    return mean(cross_entropy(out, labels, {Reduction::None}) * weights[labels]);
  }
  const Tensor is_known = ~isnan(labels);
  const Tensor targets = where(is_known, labels, 0);
  Tensor losses = spec_.task == Task::Regression
                      ? square((out - targets) / output_scaler_->scale)
                      : binary_cross_entropy_with_logits(out, targets, {Reduction::None});
  if (weights.defined()) losses = losses * where(targets > 0, weights, 1);
  return sum(where(is_known, losses, 0)) / sum(is_known).to(losses.dtype());
}

}  // namespace gnn::pipeline
