#include "cli/network.h"

#include <gnn/data/data_loader.h>
#include <gnn/layers/global_pool.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/join.h>
#include <gnn/ops/losses.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include <numeric>

#include "cli/graph_models.h"

namespace gnn::cli {
namespace {

constexpr int64_t kEmbeddingWidth = 64;
constexpr int64_t kGraphsAtOnce = 1024;

int64_t width_of(const Columns& columns) {
  return columns.categories.empty() ? columns.count : kEmbeddingWidth;
}

std::unique_ptr<NodeModel> make_body(const NetworkOptions& options, const DataShape& shape) {
  const int64_t in = width_of(shape.nodes);
  if (shape.has_many_graphs) {
    return graph_body(options.model, in, options.hidden, width_of(shape.edges));
  }
  const ModelRecipe& recipe = model_recipes().at(options.model);
  std::vector<int64_t> widths(recipe.has_any_depth && options.hops > 0 ? options.hops + 1 : 3,
                              options.hidden);
  widths.front() = in;
  widths.back() = shape.outputs;
  return recipe.make(widths);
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

Network::Network(const NetworkOptions& options, const DataShape& shape, Parameter features)
    : options_(options),
      shape_(shape),
      features_(std::move(features)),
      body_(make_body(options, shape)) {
  node_table_ = add_table("node_embedding", shape.nodes, kEmbeddingWidth);
  if (options.model == "gine")
    edge_table_ = add_table("edge_embedding", shape.edges, kEmbeddingWidth);
  if (shape.has_many_graphs) {
    head_ =
        &body_->adopt("head", mlp({options.hidden, options.hidden, shape.outputs}, {.norm = {}}));
  }
  const auto keep = [&](const char* name, const Scaling& scaling) {
    return scaling.mean.defined() ? &body_->adopt(name, std::make_shared<Scaler>(scaling))
                                  : nullptr;
  };
  node_scaler_ = keep("node_scaling", shape.nodes.scaling);
  edge_scaler_ = keep("edge_scaling", shape.edges.scaling);
  output_scaler_ = keep("output_scaling", shape.scaling);
}

const Embedding* Network::add_table(const char* name, const Columns& columns, int64_t width) {
  if (columns.categories.empty()) return nullptr;
  const int64_t rows = std::accumulate(columns.categories.begin(), columns.categories.end(), 0L);
  EmbeddingOptions options;
  if (columns.kind == Columns::Categories) options.padding_idx = rows;
  if (options_.hops > 0) options.grad_storage = StorageKind::RowSparse;
  if (options_.hops > 0 && columns.kind == Columns::NodeIds)
    options.storage = StorageKind::RowSparse;
  const int64_t spare_rows = options.padding_idx ? 1 : 0;
  const auto table = std::make_shared<Embedding>(rows + spare_rows, width, options);
  // From PyTorch's unit deviation, a row that is seldom seen would stay mostly noise.
  constexpr double kDeviation = 0.1;
  table->weight.assign(table->state_dict()[0].second * kDeviation);
  return &body_->adopt(name, table);
}

DataShape Network::shape() const {
  DataShape shape = shape_;
  const auto read = [](const Scaler* scaler, Scaling& into) {
    if (scaler != nullptr) into = {scaler->mean.to(Device::cpu()), scaler->scale.to(Device::cpu())};
  };
  read(node_scaler_, shape.nodes.scaling);
  read(edge_scaler_, shape.edges.scaling);
  read(output_scaler_, shape.scaling);
  return shape;
}

Data Network::embedded(Data data) const {
  if (features_.defined()) {
    data.x = features_.row_sparse_data(Tensor(data.x).squeeze(1));
  } else if (shape_.nodes.kind == Columns::NodeIds && options_.hops == 0) {
    data.x = node_table_->weight;
  } else if (node_table_ != nullptr) {
    data.x = looked_up(*node_table_, data.x);
  }
  if (edge_table_ != nullptr) data.edge_attr = looked_up(*edge_table_, data.edge_attr);
  return data;
}

Tensor Network::finished(const Tensor& out) const {
  if (output_scaler_ == nullptr) return out;
  return out.to(DType::Float32) * output_scaler_->scale + output_scaler_->mean;
}

Tensor Network::forward(const Batch& data) const {
  const Tensor h = body_->forward(embedded(data));
  if (head_ == nullptr) return finished(h);
  return finished(head_->forward(global_add_pool(h, data.batch, data.num_graphs())));
}

Tensor Network::forward(const SampledBatch& batch) const {
  SampledBatch inputs = batch;
  inputs.x = embedded(batch).x;
  return finished(body_->forward_sampled(inputs));
}

Tensor Network::predict(const Batch& data) const {
  if (options_.hops > 0) {
    return finished(body_->forward_large(data, [&](const Data& part) { return embedded(part); }));
  }
  if (data.num_graphs() <= kGraphsAtOnce) return forward(data);
  std::vector<Tensor> parts;
  for (const Batch& batch : DataLoader(data, {.batch_size = kGraphsAtOnce})) {
    parts.push_back(forward(batch));
  }
  return cat(parts);
}

Tensor Network::loss(const Tensor& out, const Tensor& labels) const {
  if (shape_.task == Task::Classification) return cross_entropy(out, labels);
  const Tensor is_known = ~isnan(labels);
  const Tensor targets = where(is_known, labels, 0);
  const Tensor losses = shape_.task == Task::Regression
                            ? square((out - targets) / output_scaler_->scale)
                            : binary_cross_entropy_with_logits(out, targets, {Reduction::None});
  return sum(where(is_known, losses, 0)) / sum(is_known).to(DType::Float32);
}

}  // namespace gnn::cli
