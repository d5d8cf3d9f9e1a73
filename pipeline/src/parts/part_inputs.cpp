#include "pipeline/src/parts/part_inputs.h"

#include <fmt/core.h>

#include "pipeline/src/exact_type.h"
#include "pipeline/src/features/part_encoding.h"

namespace gnn::pipeline {
namespace {

/// With dense edge features, and no attribute that names nodes, which a part cannot carry.
Data dense_edges_of(const EncodedGraph& encoded) {
  Data data = static_cast<const Data&>(encoded.data);
  if (encoded.sparse_edge_attr.defined()) data.edge_attr = encoded.sparse_edge_attr.to_dense();
  std::erase_if(data.attributes,
                [](const auto& entry) { return entry.first.first == Owner::NodeIndex; });
  return data;
}

DataPart with_dense_x(DataPart part) {
  part.rows.x = part.rows.x.to_dense();
  return part;
}

}  // namespace

void refuse_typed_parts(const DataSource& source) {
  const DataSource::Layout layout = source.layout();
  throw UsageError(fmt::format(
      "{}: only the nodes of a graph with one type are learned on parts, and this is {}",
      source.name,
      layout == DataSource::Layout::Tables    ? "a typed graph of related tables"
      : layout == DataSource::Layout::Triples ? "a typed graph of triples"
                                              : "a link task"));
}

detail::OwnRows read_share(const DataSource& source, const NoteHandler& on_note) {
  source.require_no_folder_flags();
  detail::OwnRows own = detail::read_own_rows(source.name, source.options);
  for (const std::string& note : own.dataset.notes) on_note(note);
  return own;
}

DataPart encoded_part(const ModelSpec& spec, const detail::OwnRows& own, const Precision& precision,
                      const NoteHandler& on_note) {
  const EncodedGraph encoded = detail::encode_part(spec.encoder, own, exact_type(precision));
  for (const std::string& note : encoded.notes) on_note(note + " (as the first rank sees it)");
  DataPart part = own.data_part();
  part.rows = dense_edges_of(encoded);
  return with_dense_x(std::move(part));
}

DataPart encoded_part(const ModelSpec& spec, GraphDataset whole, const Precision& precision,
                      const NoteHandler& on_note) {
  const Data data = dense_edges_of(spec.encode(std::exchange(whole, {}), precision, on_note));
  return with_dense_x(cut_own_part(data));
}

}  // namespace gnn::pipeline
