#include "pipeline/src/models/typed_encoder.h"

#include <fmt/core.h>
#include <gnn/layers/conv/gcn_conv.h>
#include <gnn/layers/conv/lg_conv.h>
#include <gnn/layers/conv/sage_conv.h>
#include <gnn/ops/activations.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/join.h>
#include <gnn/ops/random.h>
#include <gnn/ops/rearrange.h>

#include <set>

#include "io/internal/table/unicode.h"
#include "pipeline/src/exact_type.h"
#include "pipeline/src/links/ids.h"

namespace gnn::pipeline {
namespace {

constexpr double kFeatureDeviation = 0.01;

/// A table's own name may hold anything, and so cannot name a part of a module.
std::string type_name(size_t table) { return fmt::format("table{}", table); }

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
    : spec_(spec),
      dropout_(architecture.dropout),
      averages_layers_(architecture.name == "lightgcn") {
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
  if (architecture.name == "sage") {
    add_typed_layers(architecture.layers, width);
    return;
  }
  for (int64_t i = 0; i < architecture.layers; ++i) {
    plain_layers_.push_back(averages_layers_ ? GraphLayer(std::make_shared<LGConv>())
                                             : GraphLayer(std::make_shared<GCNConv>(width, width)));
    adopt(fmt::format("convs.{}", i), plain_layers_.back().module());
  }
}

bool TypedEncoder::has_reverse(size_t relation) const {
  return spec_.is_directed || relation != spec_.place;
}

void TypedEncoder::add_typed_layers(int64_t layers, int64_t width) {
  for (size_t i = 0; i < spec_.relations.size(); ++i) {
    const std::string source = type_name(spec_.place_of(spec_.relations[i].source));
    const std::string target = type_name(spec_.place_of(spec_.relations[i].target));
    ways_.push_back({i, false, {source, fmt::format("relation{}", i), target}});
    if (has_reverse(i)) ways_.push_back({i, true, {target, fmt::format("reverse{}", i), source}});
  }
  // From the last layer back, each has only the relations whose results are read.
  std::set<std::string> needed = {type_name(spec_.ends().first), type_name(spec_.ends().second)};
  for (int64_t layer = layers - 1; layer >= 0; --layer) {
    HeteroConv::Convs convs;
    for (const Way& way : ways_) {
      if (needed.contains(way.type.target))
        convs.emplace_back(way.type, std::make_shared<SAGEConv>(width, width));
    }
    if (convs.empty()) return;
    for (const auto& conv : convs) needed.insert(conv.first.source);
    typed_layers_.insert(typed_layers_.begin(),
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

std::vector<Tensor> TypedEncoder::through_typed_layers(const TypedInputs& inputs) const {
  TensorDict h;
  for (size_t table = 0; table < starts_.size(); ++table)
    h[type_name(table)] = start(inputs, table);
  for (const HeteroConv* layer : typed_layers_) {
    EdgeIndexDict edges;
    for (const auto& conv : layer->convs()) {
      const Way& way = *std::ranges::find(ways_, conv.first, &Way::type);
      const EdgeIndex& forward = inputs.edges[way.relation];
      edges[way.type] = way.is_reversed ? forward.reversed() : forward;
    }
    TensorDict sent = h;
    for (auto& [type, rows] : sent)
      rows = dropout(layer == typed_layers_.front() ? rows : relu(rows), dropout_, training());
    // Without its own row added, a node would take many epochs to be told from its neighbours.
    for (const auto& [type, heard] : layer->forward(sent, edges)) {
      const auto reaches = [&name = type](const auto& conv) { return conv.first.target == name; };
      if (std::ranges::any_of(layer->convs(), reaches)) h[type] = h[type] + heard;
    }
  }
  std::vector<Tensor> tables(starts_.size());
  for (size_t table = 0; table < tables.size(); ++table) tables[table] = h.at(type_name(table));
  return tables;
}

std::vector<Tensor> TypedEncoder::through_plain_layers(const TypedInputs& inputs) const {
  std::vector<Tensor> tables, pairs;
  std::vector<int64_t> counts, firsts = {0};
  for (size_t table = 0; table < starts_.size(); ++table) {
    tables.push_back(upcast(start(inputs, table)));
    counts.push_back(inputs.tables[table].count);
    firsts.push_back(firsts.back() + counts.back());
  }
  if (plain_layers_.empty()) return tables;
  Tensor h = cat(tables);
  pairs.push_back(zeros({2, 0}, DType::Int64, h.device()));
  for (size_t i = 0; i < inputs.edges.size(); ++i) {
    const EdgeType& type = spec_.relations[i];
    const Tensor sources = inputs.edges[i].source() + firsts[spec_.place_of(type.source)];
    const Tensor targets = inputs.edges[i].target() + firsts[spec_.place_of(type.target)];
    pairs.push_back(stack({sources, targets}));
    if (has_reverse(i)) pairs.push_back(stack({targets, sources}));
  }
  const EdgeIndex edges(cat(std::exchange(pairs, {}), 1), firsts.back());
  if (averages_layers_) {
    Tensor total = h;
    for (const GraphLayer& layer : plain_layers_) {
      h = layer(h, edges);
      total = total + h;
    }
    return split(total / (std::ssize(plain_layers_) + 1), counts);
  }
  for (size_t i = 0; i < plain_layers_.size(); ++i) {
    const Tensor input = dropout(i > 0 ? relu(h) : h, dropout_, training());
    h = plain_layers_[i](input.to(parameters().front().dtype()), edges);
  }
  return split(h, counts);
}

std::pair<Tensor, Tensor> TypedEncoder::forward(const TypedInputs& inputs) const {
  const std::vector<Tensor> tables =
      typed_layers_.empty() ? through_plain_layers(inputs) : through_typed_layers(inputs);
  return {tables[spec_.ends().first], tables[spec_.ends().second]};
}

}  // namespace gnn::pipeline
