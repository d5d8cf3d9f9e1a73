#include <gnn/datasets/related_tables.h>
#include <gnn/datasets/triples.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "data/internal/fields.h"
#include "datasets/internal/part_rows.h"
#include "datasets/internal/undirected.h"
#include "datasets/src/formats/formats.h"
#include "datasets/src/formats/other_formats.h"
#include "datasets/src/graph_parts.h"
#include "datasets/src/split.h"
#include "datasets/src/tables/node_table.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "io/internal/file.h"

namespace gnn {

using namespace detail;

namespace {

namespace fs = std::filesystem;

void refuse_node_table(const fs::path& path, const ReadOptions& options) {
  GNN_CHECK(options.nodes.empty(), path.string(),
            "has its own features and labels; a node table goes with an edge list, a Matrix Market "
            "file or one .npy file");
}

void refuse_node_columns(const fs::path& path, const ReadOptions& options) {
  GNN_CHECK(!options.nodes.empty() || !(options.id || options.label || options.features),
            path.string(),
            "id, label and feature columns belong to a node table, and none is given; to predict a "
            "column of the links, add --task link");
}

void refuse_edge_columns(const fs::path& path, const ReadOptions& options) {
  refuse_node_columns(path, options);
  GNN_CHECK(!options.source && !options.target && !options.weight && !options.time &&
                options.bipartite != true && (options.ignore.empty() || !options.nodes.empty()),
            path.string(), "is no edge table, so its columns cannot be chosen");
}

GraphDataset read_archive(const Archive& archive, const ReadOptions& options) {
  refuse_other_formats(archive);
  refuse_node_table(archive.path(), options);
  if (auto dataset = read_ogb(archive, options)) return std::move(*dataset);
  if (auto dataset = read_tu(archive, options)) return std::move(*dataset);
  if (auto dataset = read_numpy_archive(archive, options)) return std::move(*dataset);
  GNN_CHECK(!holds_triples(archive.path()), archive.path().string(),
            "holds the triples of a knowledge graph; add --task link, or call gnn::read_triples");
  fail(archive.path().string(),
       "holds no dataset: neither OGB's raw/edge.csv.gz, TU's NAME_A.txt, nor edge_index.npy; name "
       "an edge list or a Matrix Market file itself{}",
       holds_related_tables(archive.path())
           ? ", or read related tables with gnn::read_related_tables"
           : "");
}

GraphDataset with_node_table(GraphDataset dataset, const ReadOptions& options) {
  if (!options.nodes.empty()) join_node_table_by_number(dataset, options);
  return dataset;
}

// The content decides, since files are often named wrongly or not at all.
GraphDataset read_by_format(const fs::path& path, const ReadOptions& options) {
  const std::string start = fs::is_directory(path) ? "" : file_start(path);
  GNN_CHECK(!options.shard_features || start.starts_with(kHdf5Magic), path.string(),
            "only an HDF5 graph file can be read in shards; make one with gnn convert");
  if (fs::is_directory(path) || start.starts_with(kZipMagic) || start.starts_with(kHdf5Magic) ||
      start.starts_with(kNpyMagic)) {
    refuse_edge_columns(path, options);
  }
  if (fs::is_directory(path)) return read_archive(Archive(path), options);
  if (start.starts_with(kZipMagic)) return read_archive(Archive(path), options);
  if (start.starts_with(kHdf5Magic)) {
    refuse_node_table(path, options);
    return read_graph_file(path, options);
  }
  if (start.starts_with(kNpyMagic))
    return with_node_table(read_npy_graph(path, options.dtype), options);
  const std::string name = lower_case(path.filename().string());
  GNN_CHECK(!start.starts_with("\x1f\x8b") || (name.ends_with(".gz") && !name.ends_with(".tar.gz")),
            path.string(), "is compressed with gzip; unpack it, or if it is one text, name it .gz");
  const std::string text = text_start(path);
  if (text.starts_with("%%matrixmarket") || name.ends_with(".mtx")) {
    refuse_edge_columns(path, options);
    return with_node_table(read_matrix_market(path, options.dtype), options);
  }
  if (text.starts_with("<?xml") || text.starts_with("<graphml") || text.starts_with("<!") ||
      text.starts_with("<gexf")) {
    refuse_node_table(path, options);
    return read_graphml(path, options);
  }
  refuse_other_formats(path);
  refuse_node_columns(path, options);
  return read_edge_list(path, options);
}

void require_finite(const std::string& file, std::string_view name, const Tensor& values) {
  if (!values.defined() || !values.is_floating()) return;
  const Tensor faults = ~isfinite(values);
  GNN_CHECK(!any(faults).item<bool>(), file,
            "{} has NaN, infinity or a number too large for float32, in row {} counted from 0",
            name, argmax(values.dim() > 1 ? any(faults, 1) : faults, 0).item<int64_t>());
}

}  // namespace

std::string GraphDataset::id_of(int64_t node) const {
  return node_ids.empty() ? std::to_string(first_id + node) : node_ids.at(node);
}

GraphDataset read_dataset(const fs::path& path, const ReadOptions& options) try {
  const std::string file = path.string();
  GNN_CHECK(options.split >= 0, file, "the split must be at least 0, got {}", options.split);
  GNN_CHECK(options.dtype == DType::Float32 || options.dtype == DType::Float64, file,
            "is read in float32 or float64, not in {}; cast the data afterwards",
            to_string(options.dtype));
  if (holds_parts(path)) return read_joined_parts(path, options);
  GraphDataset dataset = read_by_format(path, options);
  Batch& data = dataset.data;
  if (data.y.defined() && data.y.is_floating()) data.y = data.y.to(options.dtype);
  require_consistent(file, data);
  require_finite(file, "x", data.x.is_sparse() ? data.x.sparse().values() : Tensor(data.x));
  require_finite(file, "this rank's part of x", dataset.own_features);
  require_finite(file, "edge_weight", data.edge_weight);
  require_finite(file, "edge_attr", data.edge_attr);
  // A split of the links joins their two directions itself, and needs the time of each row.
  const bool adds_reverses = options.undirected && !options.for_links;
  if (const int64_t merged = adds_reverses ? make_undirected(dataset) : 0; merged > 0) {
    dataset.notes.push_back(fmt::format(
        "{}: made undirected, each pair keeps the cells of its first row; later rows left out: {}",
        file, merged));
  }
  settle_split(dataset, options);
  return dataset;
} catch (const std::bad_alloc&) {
  throw_no_room_to_read(path);
}

}  // namespace gnn
