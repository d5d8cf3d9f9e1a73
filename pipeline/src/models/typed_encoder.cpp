#include "pipeline/src/models/typed_encoder.h"

#include <fmt/core.h>
#include <gnn/core/guards.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/math.h>
#include <gnn/ops/random.h>
#include <gnn/ops/rearrange.h>
#include <gnn/pipeline/settings.h>

#include <set>

#include "io/internal/table/unicode.h"
#include "pipeline/src/exact_type.h"
#include "pipeline/src/links/ids.h"

namespace gnn::pipeline {
namespace {

constexpr double kFeatureDeviation = 0.01;

/// A table's own name may hold anything, and so cannot name a part of a module.
std::string type_name(size_t table) { return fmt::format("table{}", table); }

struct SumOfNeighbors : MessagePassing {
  Tensor forward(const Tensor& x, const EdgeIndex& edges) const {
    return propagate(edges, [&](const Edges& e) { return e.source(x); });
  }
};

Tensor embedding_rows(const TypedSpec::Table& table, const GraphDataset& rows,
                      const NoteHandler& on_note) {
  std::vector<int64_t> places = places_among(table.ids, ids_of(rows));
  const int64_t unknown = std::ranges::count(places, -1);
  if (unknown > 0) {
    on_note(fmt::format("In {}, ids that training did not have, and so have no embedding: {} of {}",
                        detail::in_quotes(table.name), unknown, places.size()));
  }
  std::ranges::replace(places, -1, std::ssize(table.ids));
  return tensor(places);
}

}  // namespace

const Relation& relation_of(const RelatedTables& data, const EdgeType& type) {
  const auto found = std::ranges::find(data.relations, type, &Relation::type);
  if (found != data.relations.end()) return *found;
  throw Error(fmt::format("the data has no relation {} from {} to {}, as the model's had",
                          detail::in_quotes(type.relation), detail::in_quotes(type.source),
                          detail::in_quotes(type.target)));
}

const Relation& predicted_relation(const TypedSpec& spec, const RelatedTables& data,
                                   const std::string& name) {
  const Relation& relation = relation_of(data, spec.relations[spec.place]);
  if (name.empty() || &data.relation(name) == &relation) return relation;
  throw UsageError("--relation cannot change: the model predicts " +
                   detail::in_quotes(relation.name()));
}

TypedInputs TypedInputs::of(const TypedSpec& spec, const RelatedTables& data, Device device,
                            const Precision& precision, const NoteHandler& on_note) {
  TypedInputs inputs;
  for (const TypedSpec::Table& table : spec.tables) {
    const GraphDataset& rows = data.table(table.name).rows;
    Table& input = inputs.tables.emplace_back(Table{rows.data.num_nodes()});
    if (!table.ids.empty()) input.rows = embedding_rows(table, rows, on_note).to(device);
    if (!table.has_features()) continue;
    const EncodedGraph encoded = table.encoder.encode(rows, exact_type(precision));
    for (const std::string& note : encoded.notes)
      on_note(spec.schema.empty() ? note : fmt::format("{}: {}", table.name, note));
    const Features& x = encoded.data.x;
    input.x = (x.is_sparse() ? x : x.to(precision.input_type())).to(device);
  }
  for (const EdgeType& type : spec.relations)
    inputs.edges.push_back(relation_of(data, type).edge_index.to(device));
  return inputs;
}

TypedEncoder::TypedEncoder(const TypedSpec& spec, const Architecture& architecture, int64_t width)
    : spec_(spec), architecture_(architecture) {
  for (const TypedSpec::Table& table : spec.tables) {
    const std::string name = type_name(starts_.size());
    Start& start = starts_.emplace_back();
    if (table.has_features())
      start.lin = &add<Linear>(name + ".lin", table.encoder.nodes.width, width);
    // A Linear of a few columns would otherwise drown the embeddings for many epochs.
    if (table.has_features() && spec.predicts_links()) {
      for (const Parameter& part : start.lin->parameters())
        part.assign(randn(part.shape()) * kFeatureDeviation);
    }
    if (table.has_features() && table.ids.empty()) continue;
    const int64_t known = std::ssize(table.ids);
    EmbeddingOptions options{.padding_idx = known};
    // With no messages, a step reads only the rows of its own links.
    if (architecture.layers == 0) options.grad_storage = StorageKind::RowSparse;
    const auto embedding = std::make_shared<Embedding>(known + 1, width, options);
    // From PyTorch's unit deviation, a row that is seldom seen would stay mostly noise.
    embedding->weight.assign(embedding->state_dict()[0].second *
                             (architecture.layers == 0 ? 0.03 : 0.1));
    start.embedding = &adopt(name + ".embedding", embedding);
  }
  for (size_t i = 0; i < spec.relations.size(); ++i) {
    const size_t source = spec.place_of(spec.relations[i].source);
    const size_t target = spec.place_of(spec.relations[i].target);
    ways_.push_back({i, false, source, target});
    if (spec.is_directed || i != spec.place) ways_.push_back({i, true, target, source});
  }
  if (architecture.name == "sage") add_sage_layers(width);
  for (int64_t i = 0; i < architecture.layers && architecture.name == "gcn"; ++i)
    gcn_layers_.push_back(&add<GCNConv>(fmt::format("convs.{}", i), width, width));
}

EdgeType TypedEncoder::Way::type() const {
  return {type_name(from), fmt::format("{}{}", is_reversed ? "reverse" : "relation", relation),
          type_name(to)};
}

EdgeIndex TypedEncoder::Way::edges(const TypedInputs& inputs) const {
  return is_reversed ? inputs.edges[relation].reversed() : inputs.edges[relation];
}

void TypedEncoder::add_sage_layers(int64_t width) {
  // From the last layer back, each has only the relations whose results are read.
  std::set<size_t> needed = {spec_.ends().first, spec_.ends().second};
  for (int64_t layer = architecture_.layers - 1; layer >= 0; --layer) {
    const std::set<size_t> receivers = needed;
    HeteroConv::Convs convs;
    for (const Way& way : ways_) {
      if (!receivers.contains(way.to)) continue;
      convs.emplace_back(way.type(), std::make_shared<SAGEConv>(width, width));
      needed.insert(way.from);
    }
    if (convs.empty()) return;
    sage_layers_.insert(sage_layers_.begin(),
                        &add<HeteroConv>(fmt::format("convs.{}", layer), std::move(convs)));
  }
}

Tensor TypedEncoder::start(const TypedInputs& inputs, size_t table, const Tensor& nodes) const {
  const auto& [count, x, rows] = inputs.tables[table];
  const auto& [lin, embedding] = starts_[table];
  const auto picked = [&](const auto& all) { return nodes.defined() ? all[nodes] : all; };
  if (embedding == nullptr) return (*lin)(picked(x));
  // A table that was empty in training has only the row for new nodes.
  const Tensor own = (*embedding)(
      picked(rows.defined() ? rows : zeros({count}, DType::Int64, embedding->weight.device())));
  return lin == nullptr ? own : own + (*lin)(picked(x));
}

TypedEncoder::Tables TypedEncoder::through_sage(const Tables& starts,
                                                const TypedInputs& inputs) const {
  Tables h = starts;
  for (const HeteroConv* layer : sage_layers_) {
    EdgeIndexDict edges;
    std::set<size_t> receivers;
    for (const auto& conv : layer->convs()) {
      const Way& way = *std::ranges::find(ways_, conv.first, &Way::type);
      edges[conv.first] = way.edges(inputs);
      receivers.insert(way.to);
    }
    TensorDict sent;
    for (size_t table = 0; table < h.size(); ++table) {
      sent[type_name(table)] = dropout(layer == sage_layers_.front() ? h[table] : relu(h[table]),
                                       architecture_.dropout, training());
    }
    const TensorDict heard = layer->forward(sent, edges);
    // Without its own row added, a node would take many epochs to be told from its neighbours.
    for (const size_t table : receivers) h[table] = h[table] + heard.at(type_name(table));
  }
  return h;
}

TypedEncoder::Tables TypedEncoder::through_gcn(const Tables& starts,
                                               const TypedInputs& inputs) const {
  std::vector<int64_t> counts, firsts = {0};
  for (const Tensor& rows : starts) {
    counts.push_back(rows.size(0));
    firsts.push_back(firsts.back() + rows.size(0));
  }
  Tensor h = cat(starts);
  std::vector<Tensor> pairs = {zeros({2, 0}, DType::Int64, h.device())};
  for (const Way& way : ways_) {
    const EdgeIndex own = way.edges(inputs);
    pairs.push_back(stack({own.source() + firsts[way.from], own.target() + firsts[way.to]}));
  }
  const EdgeIndex edges(cat(std::exchange(pairs, {}), 1), firsts.back());
  for (const GCNConv* layer : gcn_layers_) {
    if (layer != gcn_layers_.front()) h = relu(h);
    h = layer->forward(dropout(h, architecture_.dropout, training()), edges);
  }
  return split(h, counts);
}

// LightGCN's own layer would need all relations copied into one EdgeIndex, in each step.
TypedEncoder::Tables TypedEncoder::through_lightgcn(const Tables& starts,
                                                    const TypedInputs& inputs) const {
  const AutocastGuard in_full(std::nullopt);  // a hub's sum may be past fp16
  const SumOfNeighbors sum_of;
  const auto sums_of = [&](const Tables& rows) {
    Tables sums(rows.size());
    for (const Way& way : ways_) {
      const Tensor heard = sum_of.forward(rows[way.from], way.edges(inputs));
      sums[way.to] = sums[way.to].defined() ? sums[way.to] + heard : heard;
    }
    for (size_t i = 0; i < rows.size(); ++i) {
      if (!sums[i].defined()) sums[i] = zeros_like(rows[i]);
    }
    return sums;
  };
  Tables h, scales;
  for (const Tensor& rows : starts) {
    h.push_back(upcast(rows));
    scales.push_back(ones({rows.size(0), 1}, h.back().dtype(), rows.device()));
  }
  scales = sums_of(scales);
  for (Tensor& scale : scales) scale = rsqrt(maximum(scale, 1));
  Tables means = h;
  for (int64_t layer = 0; layer < architecture_.layers; ++layer) {
    for (size_t i = 0; i < h.size(); ++i) h[i] = h[i] * scales[i];
    h = sums_of(h);
    for (size_t i = 0; i < h.size(); ++i) {
      h[i] = h[i] * scales[i];
      means[i] = means[i] + h[i];
    }
  }
  for (Tensor& rows : means) rows = rows / (architecture_.layers + 1);
  return means;
}

std::pair<Tensor, Tensor> TypedEncoder::forward(const TypedInputs& inputs) const {
  Tables tables(starts_.size());
  for (size_t table = 0; table < tables.size(); ++table) tables[table] = start(inputs, table);
  if (architecture_.name == "sage") tables = through_sage(tables, inputs);
  if (architecture_.name == "gcn") tables = through_gcn(tables, inputs);
  if (architecture_.name == "lightgcn") tables = through_lightgcn(tables, inputs);
  return {tables[spec_.ends().first], tables[spec_.ends().second]};
}

}  // namespace gnn::pipeline
