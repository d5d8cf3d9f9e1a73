#include <gnn/core/memory.h>
#include <gnn/ops/arithmetic.h>
#include <gnn/ops/factories.h>
#include <gnn/ops/math.h>
#include <gnn/ops/reduce.h>

#include "data/internal/fields.h"
#include "datasets/src/formats/named_arrays.h"
#include "datasets/src/partition/part_files.h"
#include "datasets/src/partition/streamed_cut.h"
#include "datasets/src/partition/weighted_graph.h"
#include "datasets/src/split.h"
#include "datasets/src/tables/name_list.h"
#include "gnn/internal/base/text.h"
#include "gnn/internal/indexing/groups.h"
#include "io/internal/file.h"

namespace gnn {
namespace detail {
namespace {

/// An array with a row for each node or edge. With no field, it is `x`.
struct StreamedArray {
  std::string member;
  std::optional<Field> field;

  bool is_of_edges() const { return field && field->kind == FieldKind::Edge; }
  bool is_input() const { return !field || (is_of_edges() && field->member != nullptr); }
};

/// The arrays of one graph, under the names that read_dataset knows.
class StreamedGraph {
 public:
  StreamedGraph(const std::filesystem::path& path, const ReadOptions& options, int64_t buffer_bytes)
      : archive_(path), file_(path.string()), options_(options), buffer_bytes_(buffer_bytes) {
    for (const std::string& member : archive_.names()) {
      if (!lower_case(member).ends_with(".npy") || holds_none(*archive_.open(member))) continue;
      GNN_CHECK(members_.emplace(array_key(member), member).second, file_,
                "holds several arrays named {}", excerpt(array_key(member)));
    }
    for (const char* key : {"adj_indptr", "attr_indptr", "ptr", "batch"}) {
      GNN_CHECK(!members_.contains(key), file_,
                "has the array {}, and only one graph with edge_index and dense features is "
                "streamed",
                key);
    }
    const bool prefers_pairs = !members_.contains("edge_index");
    const std::string ends = take_member({"edge_index", "edges"});
    GNN_CHECK(!ends.empty(), file_, "has no array named edge_index or edges to stream");
    constexpr int64_t kBytesToDealAnEdge = 160;
    edges_ = std::make_unique<EdgeStream>(archive_, ends, prefers_pairs,
                                          buffer_bytes / kBytesToDealAnEdge);
    if (const std::string x = take_member({"x", "node_features", "features", "attr_matrix"});
        !x.empty())
      arrays_.push_back({x, {}});
    nodes_ = count_nodes();
    find_fields();
    read_labels();
  }

  int64_t num_nodes() const { return nodes_; }
  const GraphDataset& labels() const { return labels_; }

  std::vector<int32_t> cut(const PartitionOptions& options, Spill& spill) const {
    const Tensor& mask = labels_.data.train_mask;
    return cut_streamed(*edges_,
                        mask.defined() ? mask.to_vector<bool>() : std::vector<bool>(nodes_),
                        options, buffer_bytes_, spill);
  }

  /// Deals each edge, and each row of each array, to the pile of its part.
  void deal(const std::vector<int32_t>& part_of, const ByPart& nodes, Spill& spill) const {
    const int64_t parts = std::ssize(nodes.starts) - 1;
    std::vector<std::pair<const StreamedArray*, ArrayStream>> of_edges;
    for (const StreamedArray& array : arrays_) {
      ArrayStream stream(archive_, array.member);
      if (array.is_of_edges()) {
        of_edges.emplace_back(&array, std::move(stream));
      } else {
        deal_rows(array, stream, 0, part_of, parts, spill);
      }
    }
    const std::vector<int64_t> place_of = nodes.places();
    edges_->for_each(nodes_, [&](int64_t first, auto sources, auto targets) {
      std::vector<int32_t> owners;
      std::vector<int64_t> rows;
      for (int64_t e = 0; e < std::ssize(sources); ++e) {
        owners.push_back(part_of[targets[e]]);
        rows.insert(rows.end(), {first + e, place_of[sources[e]], place_of[targets[e]]});
      }
      spill.deal("edges", ByPart(owners, parts), tensor(rows, {std::ssize(owners), 3}));
      for (auto& [array, stream] : of_edges) deal_rows(*array, stream, first, owners, parts, spill);
    });
  }

  PartRows take_part(const ByPart& nodes, int64_t part, Spill& spill) const {
    const Tensor n_id = nodes.of(part), edges = spill.take("edges", part);
    PartRows rows{{.data = {take_fields(labels_.data, {.labels = n_id})}},
                  n_id,
                  edges.select(1, 0),
                  edges.select(1, 1),
                  edges.select(1, 2)};
    Data& data = rows.dataset.data;
    for (const StreamedArray& array : arrays_) {
      const Tensor values = spill.take(array.member, part);
      if (array.field) array.field->in(data) = values;
      if (!array.field) data.x = values;
    }
    return rows;
  }

 private:
  /// The first of `keys` that is there, or nothing.
  std::string take_member(std::initializer_list<const char*> keys) {
    for (const char* key : keys) {
      if (auto entry = members_.extract(key)) return entry.mapped();
    }
    return {};
  }

  Shape shape_of(const std::string& member) const {
    NpyLayout layout = ArrayStream(archive_, member).layout();
    if (layout.is_column_major) std::ranges::reverse(layout.stored_shape);
    return layout.stored_shape;
  }

  int64_t rows_of(const std::string& member) const {
    const Shape shape = shape_of(member);
    return element_count(shape) == 0 || shape.empty() ? 0 : shape[0];
  }

  int64_t count_nodes() {
    int64_t rows = arrays_.empty() ? 0 : rows_of(arrays_[0].member);
    for (const char* key : {"y", "node_labels", "labels", "label"}) {
      if (rows == 0 && members_.contains(key)) rows = rows_of(members_.at(key));
    }
    int64_t nodes = rows;
    if (const std::string stated = take_member({"num_nodes"}); !stated.empty()) {
      const Tensor count = read_npy(*archive_.open(stated), DType::Int64);
      GNN_CHECK(count.numel() == 1, file_, "'num_nodes' needs one number");
      nodes = count.item<int64_t>();
    } else if (rows == 0) {
      edges_->for_each(INT64_MAX, [&](int64_t, auto sources, auto targets) {
        for (size_t e = 0; e < sources.size(); ++e)
          nodes = std::max({nodes, sources[e] + 1, targets[e] + 1});
      });
    }
    const int64_t most = (1 << 20) + 16 * (rows + edges_->size());
    GNN_CHECK(nodes >= 0 && nodes <= most, file_,
              "implies {} nodes, and the limit for a file of its size is {}", nodes, most);
    return nodes;
  }

  void find_fields() {
    std::erase_if(members_, [&](const auto& entry) {
      const auto& [key, member] = entry;
      const bool is_of_edges =
          key == "edge_weight" || key == "edge_attr" || key.starts_with("edge.");
      const bool is_of_nodes =
          key.starts_with("node.") || (key == "pos" && rows_of(member) == nodes_);
      if (!is_of_edges && !is_of_nodes) return false;
      arrays_.push_back({member, field_named(is_of_edges ? Owner::Edge : Owner::Node,
                                             key.substr(key.find('.') + 1))});
      return true;
    });
    for (const StreamedArray& array : arrays_) {
      const ArrayStream stream(archive_, array.member);
      const Shape shape = shape_of(array.member);
      const int64_t rows = array.is_of_edges() ? edges_->size() : nodes_;
      GNN_CHECK(!shape.empty() && shape[0] == rows && row_width(shape) > 0 &&
                    (shape.size() <= 2 || !array.is_input()),
                stream.name(), "has the shape {}, and needs a row for each of the {} {}",
                to_string(shape), rows, array.is_of_edges() ? "edges" : "nodes");
      GNN_CHECK(!stream.layout().is_column_major || row_width(shape) == 1, stream.name(),
                "is stored column by column, and cannot be streamed; save its "
                "numpy.ascontiguousarray()");
    }
  }

  void read_labels() {
    NamedArrays source{file_};
    for (const auto& entry : members_) {
      source.arrays[entry.first] = [&](std::optional<DType> dtype) {
        return read_npy(*archive_.open(entry.second), dtype);
      };
    }
    std::vector<std::string> unread;
    labels_ = labels_of_arrays(source, nodes_, options_, unread);
    Tensor& y = labels_.data.y;
    if (y.defined() && y.is_floating()) y = y.to(options_.dtype);
    settle_split(labels_, options_);
    if (unread.empty()) return;
    labels_.notes.push_back(
        fmt::format("{}: arrays passed over: {}", file_, name_list(std::move(unread))));
  }

  /// The stream's next rows, which start at `first` and belong to `owners`.
  void deal_rows(const StreamedArray& array, ArrayStream& stream, int64_t first,
                 const std::vector<int32_t>& owners, int64_t parts, Spill& spill) const {
    Shape shape = shape_of(array.member);
    const bool is_weight = array.field && array.field->member == &Data::edge_weight;
    if (array.is_input() && shape.size() == 1) shape.push_back(1);
    if (is_weight && shape[1] == 1) shape.pop_back();
    GNN_CHECK(!is_weight || shape.size() == 1, stream.name(), "needs the shape [edges]");
    const DType stored = stream.layout().type.nearest_dtype();
    const bool is_cast =
        array.is_input() || (is_floating(stored) && array.field && array.field->name != "time");
    const int64_t at_once = std::max<int64_t>(buffer_bytes_ / (32 * row_width(shape) + 16), 1);
    int64_t done = 0;
    do {
      const int64_t count = std::min(at_once, std::ssize(owners) - done);
      const Tensor rows = stream.read(with_rows(shape, count), is_cast ? options_.dtype : stored);
      GNN_CHECK(!array.is_input() || all(isfinite(rows)).item<bool>(), stream.name(),
                "has NaN, infinity or a number too large for float32, in the rows {} to {}",
                first + done, first + done + count - 1);
      spill.deal(array.member,
                 ByPart({owners.begin() + done, owners.begin() + done + count}, parts), rows);
      done += count;
    } while (done < std::ssize(owners));
  }

  Archive archive_;
  std::string file_;
  const ReadOptions& options_;
  int64_t buffer_bytes_, nodes_ = 0;
  /// Those that are not streamed, by their keys.
  std::map<std::string, std::string> members_;
  std::unique_ptr<EdgeStream> edges_;
  std::vector<StreamedArray> arrays_;
  GraphDataset labels_;
};

}  // namespace
}  // namespace detail

using namespace detail;

PartitionSummary stream_parts(const std::filesystem::path& folder,
                              const std::filesystem::path& arrays, const PartitionOptions& options,
                              const ReadOptions& read, const StreamOptions& stream) {
  constexpr int64_t kSmallestBuffer = 1 << 12;
  const std::string file = arrays.string();
  GNN_CHECK(std::filesystem::is_directory(arrays) || file_start(arrays).starts_with(kZipMagic),
            file, "cannot be streamed: that needs an .npz, or a folder of .npy files");
  GNN_CHECK(!read.undirected, file,
            "cannot be made undirected while it is streamed; give each edge in both directions");
  GNN_CHECK(!chooses_columns(read), file, "has its own features and labels, and no columns");
  GNN_CHECK(read.split >= 0 && (read.dtype == DType::Float32 || read.dtype == DType::Float64), file,
            "needs a split of at least 0, and float32 or float64");
  GNN_CHECK(stream.buffer_bytes >= kSmallestBuffer, "stream_parts",
            "buffer_bytes must be at least {}, got {}", kSmallestBuffer, stream.buffer_bytes);
  PartsWriter writer(folder);
  const StreamedGraph graph(arrays, read, stream.buffer_bytes);
  require_cuttable(file, graph.num_nodes(), options);
  Spill& spill = writer.spill();
  const ByPart nodes = [&] {
    const std::vector<int32_t> part_of = graph.cut(options, spill);
    ByPart by_part(part_of, options.num_parts);
    graph.deal(part_of, by_part, spill);
    return by_part;
  }();
  for (int64_t part = 0; part < options.num_parts; ++part) {
    empty_cache();
    writer.add(graph.take_part(nodes, part, spill));
  }
  PartitionSummary summary = writer.finish(graph.labels(), read);
  summary.notes = graph.labels().notes;
  return summary;
}

}  // namespace gnn
