// Each column gets a factor, which all of its features share, and that factor is explained.

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <gnn/layers/explainer.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>

#include <cmath>

#include "io/internal/table/unicode.h"
#include "pipeline/src/explain/neighborhood.h"

namespace gnn::pipeline {
namespace {

using RankedColumn = NodeExplanation::Column;

std::string cell_text(const Column& column, int64_t row) {
  if (!column.has_numbers()) return column.codes[row] < 0 ? "" : column.texts[column.codes[row]];
  const auto cell = std::span(column.numbers).subspan(row * column.width, column.width);
  if (std::isnan(cell[0])) return "";
  if (column.kind != ColumnKind::Date) return fmt::format("{:.10g}", fmt::join(cell, ", "));
  const auto seconds = static_cast<std::time_t>(cell[0]);
  return seconds % 86400 == 0 ? fmt::format("{:%Y-%m-%d}", fmt::gmtime(seconds))
                              : fmt::format("{:%Y-%m-%d %H:%M:%S}", fmt::gmtime(seconds));
}

/// Appends the encoding's columns, and returns the place among `columns` of each of its features.
/// Embedded integers have none.
std::vector<int64_t> list_columns(const FeatureEncoding& encoding, bool is_of_edges,
                                  std::vector<RankedColumn>& columns) {
  std::vector<int64_t> places;
  const auto add = [&](const std::string& name, int64_t width) {
    places.insert(places.end(), width, std::ssize(columns));
    columns.push_back({name, "", is_of_edges, 0, 0});
  };
  for (const ColumnEncoding& column : encoding.columns) add(column.name, column.width());
  if (!encoding.columns.empty() || !encoding.embedding_rows.empty()) return places;
  for (int64_t i = 0; i < encoding.width; ++i)
    add(i < std::ssize(encoding.names) ? encoding.names[i] : fmt::format("column {}", i), 1);
  return places;
}

void add_values(std::span<RankedColumn> columns, const FeatureEncoding& encoding,
                const GraphDataset& dataset, int64_t node) {
  if (encoding.columns.empty()) {
    if (columns.empty()) return;
    const auto row = dataset.data.x[tensor({node})].to_dense().to_vector<double>();
    for (size_t i = 0; i < columns.size(); ++i) columns[i].value = fmt::format("{:.7g}", row.at(i));
    return;
  }
  const EdgeIndex& edges = dataset.data.edge_index;
  for (size_t i = 0; i < columns.size(); ++i) {
    const ColumnEncoding::Origin origin = encoding.columns[i].origin;
    if (origin != ColumnEncoding::Origin::Cells) {
      const Tensor& ends =
          origin == ColumnEncoding::Origin::InDegree ? edges.target() : edges.source();
      columns[i].value = fmt::to_string(std::ranges::count(ends.to_vector<int64_t>(), node));
      continue;
    }
    const auto& given = dataset.node_columns;
    auto found = std::ranges::find(given, columns[i].name, &Column::name);
    if (found == given.end()) {
      found = std::ranges::find(given, detail::folded(columns[i].name),
                                [](const Column& column) { return detail::folded(column.name); });
    }
    if (found != given.end() && found->has_cells()) columns[i].value = cell_text(*found, node);
  }
}

/// `factors` is [2, columns]: for the row `own`, and for all others.
Features scaled_by_column(const Features& x, const Tensor& factors, const Tensor& places,
                          int64_t own) {
  const auto sides = [&](const Tensor& rows) { return (rows != own).to(DType::Int64); };
  const Tensor by_feature = factors.t()[places].t();
  if (!x.is_sparse())
    return (Tensor(x) * by_feature[sides(arange(x.size(0), x.device()))]).to(x.dtype());
  const SparseMatrix& a = x.sparse();
  const Tensor entries = sides(a.pattern().row_indices()) * a.cols() + a.pattern().col_indices();
  return a.with_values((a.values() * by_feature.reshape({-1})[entries]).to(a.dtype()));
}

}  // namespace

std::vector<RankedColumn> rank_columns(const Neighborhood& part, const FeatureEncoder& encoder,
                                       const GraphDataset& dataset,
                                       const std::function<Tensor(const Tensor&)>& score) {
  const Device device = part.data.edge_index.device();
  std::vector<RankedColumn> columns;
  const Tensor of_nodes = tensor(list_columns(encoder.nodes, false, columns)).to(device);
  add_values(columns, encoder.nodes, dataset, part.nodes[part.node]);
  const Tensor of_edges = tensor(list_columns(encoder.edges, true, columns)).to(device);
  if (columns.empty()) return columns;

  const auto forward = [&](const Features& factors, const EdgeIndex&) {
    Neighborhood scaled = part;
    if (of_nodes.numel() > 0)
      scaled.data.x = scaled_by_column(part.data.x, factors, of_nodes, part.node);
    if (part.side.edge_features.defined()) {
      scaled.side.edge_features =
          scaled_by_column(part.side.edge_features, factors, of_edges, -1).sparse();
    } else if (of_edges.numel() > 0) {
      scaled.data.edge_attr = scaled_by_column(part.data.edge_attr, factors, of_edges, -1);
    }
    return score(scaled.output());
  };
  const Explainer explainer(part.network->module(), forward,
                            {.algorithm = IntegratedGradients(),
                             .node_mask_type = MaskType::Attributes,
                             .edge_mask_type = MaskType::None,
                             .mode = ModelMode::Regression});
  const Tensor factors = ones({2, std::ssize(columns)}, DType::Float32, device);
  const auto shares = explainer(factors, part.data.edge_index).node_mask.to_vector<double>();
  for (size_t i = 0; i < columns.size(); ++i) {
    columns[i].own = shares[i];
    columns[i].others = shares[columns.size() + i];
  }
  std::ranges::sort(columns, {}, [](const RankedColumn& column) {
    return std::pair(-std::abs(column.own) - std::abs(column.others),
                     std::string_view(column.name));
  });
  return columns;
}

}  // namespace gnn::pipeline
