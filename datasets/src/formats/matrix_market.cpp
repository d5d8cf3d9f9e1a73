// NIST's Matrix Market format. The entry in row i and column j is an edge from i to j.

#include <sstream>

#include "datasets/src/formats/formats.h"
#include "datasets/src/graph_parts.h"
#include "gnn/internal/base/names.h"
#include "gnn/internal/base/text.h"
#include "gnn/internal/indexing/groups.h"
#include "io/internal/file.h"
#include "io/internal/table/rows.h"

namespace gnn::detail {
namespace {

struct Banner {
  bool is_dense, has_values;
  /// The factor of an entry's mirror image: 0 if the file has both triangles.
  int mirror;
};

Banner read_banner(Lines& lines) {
  std::string line, start, object, format, field, symmetry;
  while (lines.next(line) && line.empty()) {
  }
  std::istringstream(lower_case(line)) >> start >> object >> format >> field >> symmetry;
  GNN_CHECK(start.ends_with("%matrixmarket") && object == "matrix", lines.file(),
            "line {}: {} is not a banner such as %%MatrixMarket matrix coordinate real general",
            lines.number(), excerpt(line));
  const std::string where = fmt::format("{}: line {}", lines.file(), lines.number());
  return {choose<bool>(where, "format", format, {{"coordinate", false}, {"array", true}}),
          choose<bool>(where, "field", field,
                       {{"real", true},
                        {"double", true},
                        {"integer", true},
                        {"unsigned-integer", true},
                        {"pattern", false}}),
          choose<int>(where, "symmetry", symmetry,
                      {{"general", 0}, {"symmetric", 1}, {"skew-symmetric", -1}})};
}

class MatrixReader {
 public:
  MatrixReader(const Banner& banner, Lines lines) : banner_(banner), rows_(std::move(lines)) {}

  GraphDataset read(DType dtype) {
    next(banner_.is_dense ? 2 : 3, "its line of sizes");
    const int64_t nodes = rows_.integer(row_, 0, 0, kMaxIndex);
    if (rows_.integer(row_, 1) != nodes) {
      rows_.refuse(row_.line, fmt::format("the matrix is {} by {}, and a graph's must be square",
                                          nodes, rows_.integer(row_, 1)));
    }
    banner_.is_dense ? read_columns(nodes) : read_entries(nodes);
    if (rows_.next(row_)) rows_.refuse(row_.line, "there are more entries than the sizes state");
    GraphDataset dataset{.first_id = 1};
    dataset.data.edge_index = edges_.finish(plausible_nodes(rows_.file(), nodes, edges_.size()));
    dataset.data.edge_weight = weights_unless_ones(tensor(weights_).to(dtype));
    return dataset;
  }

 private:
  void next(size_t fields, std::string_view due) {
    GNN_CHECK(rows_.next(row_), rows_.file(), "is cut off: it ends before {}", due);
    rows_.require_fields(row_, fields);
  }

  void read_entries(int64_t nodes) {
    const int64_t entries = rows_.integer(row_, 2, 0, kMaxIndex);
    const std::string last = fmt::format("the last of its {} entries", entries);
    for (int64_t i = 0; i < entries; ++i) {
      next(banner_.has_values ? 3 : 2, last);
      add(rows_.integer(row_, 0, 1, nodes) - 1, rows_.integer(row_, 1, 1, nodes) - 1,
          banner_.has_values ? rows_.number(row_, 2) : 1);
    }
  }

  void read_columns(int64_t nodes) {
    for (int64_t column = 0; column < nodes; ++column) {
      const int64_t first = banner_.mirror == 0 ? 0 : banner_.mirror > 0 ? column : column + 1;
      for (int64_t row = first; row < nodes; ++row) {
        next(1, "its last value");
        if (const double value = rows_.number(row_, 0); value != 0) add(row, column, value);
      }
    }
  }

  void add(int64_t row, int64_t column, double value) {
    edges_.add(row, column);
    weights_.push_back(value);
    if (banner_.mirror == 0 || row == column) return;
    edges_.add(column, row);
    weights_.push_back(banner_.mirror * value);
  }

  Banner banner_;
  Rows rows_;
  Row row_;
  EdgeList edges_;
  std::vector<double> weights_;
};

}  // namespace

GraphDataset read_matrix_market(const std::filesystem::path& path, DType dtype) {
  Lines lines(gunzip_by_name(open_file(path)));
  const Banner banner = read_banner(lines);
  return MatrixReader(banner, std::move(lines)).read(dtype);
}

}  // namespace gnn::detail
