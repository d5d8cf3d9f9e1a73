#include <fmt/format.h>
#include <gnn/datasets/xyz.h>

#include <cmath>
#include <set>

#include "datasets/src/xyz/comment_line.h"
#include "datasets/src/xyz/stress.h"
#include "gnn/internal/base/text.h"
#include "gnn/internal/core/tensor_impl.h"
#include "io/internal/file.h"

namespace gnn {

using namespace detail;

namespace {

/// The fewest digits that give the number back, and never so few that it looks like an integer.
template <class T>
std::string real_text(T value) {
  std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == text.npos ? text + ".0" : text;
}

XyzColumn column_of(const std::string& name, const Tensor& values, int64_t width = 1) {
  const bool has_flags = values.dtype() == DType::Bool;
  XyzColumn column{name, values.is_floating() ? 'R' : has_flags ? 'L' : 'I', width};
  if (values.dtype() == DType::Float64) {
    for (const double value : values.to_vector<double>()) column.cells.push_back(real_text(value));
  } else if (values.is_floating()) {
    for (const float value : values.to_vector<float>()) column.cells.push_back(real_text(value));
  } else {
    for (const int64_t value : values.to_vector<int64_t>()) {
      column.cells.push_back(!has_flags ? std::to_string(value) : value != 0 ? "T" : "F");
    }
  }
  return column;
}

class FrameWriter {
 public:
  /// `where` opens error messages.
  FrameWriter(const XyzFrame& frame, std::string where)
      : frame_(frame), data_(frame.data), where_(std::move(where)) {}

  void append_to(std::string& text) {
    const std::vector<XyzColumn> columns = list_columns();
    const int64_t atoms = data_.pos.size(0);
    auto out = std::back_inserter(text);
    fmt::format_to(out, "{}\n{}\n", atoms, comment_line(columns));
    for (int64_t atom = 0; atom < atoms; ++atom) {
      fmt::format_to(out, "{:<2}", columns[0].cells[atom]);
      for (const XyzColumn& column : std::span(columns).subspan(1)) {
        const int room = column.type == 'R' ? 16 : column.type == 'I' ? 8 : 1;
        for (int64_t i = 0; i < column.width; ++i) {
          fmt::format_to(out, " {:>{}}", column.cells[atom * column.width + i], room);
        }
      }
      text += '\n';
    }
  }

 private:
  Tensor optional(Owner owner, const std::string& name) const {
    return data_.has(owner, name) ? data_.attribute(owner, name).detach().to(Device()) : Tensor();
  }

  XyzColumn species_of(const Tensor& numbers) const {
    XyzColumn species{"species"};
    for (const int64_t number : numbers.to_vector<int64_t>()) {
      GNN_CHECK(number >= 0 && number <= kMaxAtomicNumber, where_,
                "no element has the atomic number {}", number);
      species.cells.emplace_back(element_symbol(number));
    }
    return species;
  }

  std::vector<XyzColumn> list_columns() const {
    const Tensor &pos = data_.pos, numbers = optional(Owner::Node, "z");
    GNN_CHECK(pos.defined() && pos.is_floating() && pos.dim() == 2 && pos.size(1) == 3 &&
                  numbers.defined() && is_integer(numbers.dtype()) &&
                  numbers.shape() == Shape{pos.size(0)},
              where_, "needs a floating pos [N, 3] and an integer node(\"z\") [N], got {} and {}",
              describe(pos), describe(numbers));
    GNN_CHECK(
        std::ranges::all_of(pos.to_vector<double>(), [](double x) { return std::isfinite(x); }),
        where_, "a position is not finite");
    const int64_t atoms = pos.size(0);
    std::vector<XyzColumn> columns = {species_of(numbers), column_of("pos", pos, 3)};
    const auto add = [&](const std::string& name, const Tensor& values) {
      if (!values.defined()) return;
      GNN_CHECK(values.dim() > 0 && values.size(0) == atoms, where_,
                "{} needs a row for each of the {} atoms, got {}", name, atoms, describe(values));
      columns.push_back(column_of(name, values, row_width(values.shape())));
    };
    add("time", data_.time);
    for (const auto& [key, values] : data_.attributes) {
      if (key.first == Owner::Node && key.second != "z") add(key.second, values);
    }
    columns.insert(columns.end(), frame_.columns.begin(), frame_.columns.end());

    std::set<std::string_view> names = {"Z"};
    for (const XyzColumn& column : columns) {
      require_column(column, atoms);
      GNN_CHECK(names.insert(column.name).second, where_, "the column name {} is taken",
                excerpt(column.name));
    }
    return columns;
  }

  void require_column(const XyzColumn& column, int64_t atoms) const {
    const auto is_word = [](std::string_view text) {
      return !text.empty() && text.find_first_of(std::string_view(" \t\v\f\r\n\0", 7)) == text.npos;
    };
    GNN_CHECK(is_word(column.name) && column.name.find(':') == column.name.npos &&
                  std::string_view("RISL").find(column.type) != std::string_view::npos,
              where_,
              "the column {} needs a name with no blank or colon, and the type R, I, S or L",
              excerpt(column.name));
    GNN_CHECK(column.width > 0 && std::ssize(column.cells) == atoms * column.width &&
                  std::ranges::all_of(column.cells, is_word),
              where_,
              "the column {} needs {} cells for each of the {} atoms, each of them one word",
              excerpt(column.name), column.width, atoms);
  }

  void add_pair(const std::string& key, std::string_view value) {
    const std::string_view breaks("\r\n\0", 3);
    GNN_CHECK(key.find_first_of(breaks) == key.npos && value.find_first_of(breaks) == value.npos,
              where_, "the key {} or its value has a line break or a zero byte", excerpt(key));
    const std::string name = lower_case(key);
    const bool is_reserved = name == "lattice" || name == "properties" || name == "pbc";
    GNN_CHECK(keys_.insert(is_reserved ? name : key).second, where_, "the key {} is taken",
              excerpt(key));
    if (!comment_.empty()) comment_ += ' ';
    comment_ += (key.empty() ? "\"\"" : quoted_for_comment(key)) + '=' + quoted_for_comment(value);
  }

  void add_values(const std::string& key, const Tensor& values) {
    add_pair(key, fmt::format("{}", fmt::join(column_of(key, values).cells, " ")));
  }

  std::string comment_line(const std::vector<XyzColumn>& columns) {
    const Tensor cell = optional(Owner::Graph, "cell"), pbc = optional(Owner::Graph, "pbc");
    GNN_CHECK(!cell.defined() || cell.numel() == 9, where_, "needs one cell [1, 3, 3], got {}",
              describe(cell));
    GNN_CHECK(!pbc.defined() || pbc.numel() == 3, where_, "needs pbc [1, 3], got {}",
              describe(pbc));
    const bool has_cell = cell.defined() && cell.to_vector<double>() != std::vector<double>(9);
    if (has_cell) add_values("Lattice", cell);
    keys_.insert("lattice");

    std::vector<std::string> properties;
    properties.reserve(columns.size());
    for (const XyzColumn& column : columns) {
      properties.push_back(fmt::format("{}:{}:{}", column.name, column.type, column.width));
    }
    add_pair("Properties", fmt::format("{}", fmt::join(properties, ":")));
    for (const auto& [key, value] : frame_.info) add_pair(key, value);
    for (const auto& [key, held] : data_.attributes) {
      const auto& [owner, name] = key;
      if (owner != Owner::Graph || !held.defined() || name == "cell" || name == "pbc") continue;
      const Tensor values = held.detach().to(Device());
      const bool is_matrix = is_xyz_matrix(name);
      GNN_CHECK(is_matrix ? values.numel() == 9 || values.numel() == 6
                          : name != "energy" || values.numel() == 1,
                where_, "needs the {} of one structure, got {}", name, describe(values));
      add_values(name, is_matrix ? transposed_matrix(values) : values);
    }
    add_values("pbc", pbc.defined() ? pbc.to(DType::Bool) : tensor({has_cell, has_cell, has_cell}));
    return std::move(comment_);
  }

  const XyzFrame& frame_;
  const Data& data_;
  std::string where_, comment_;
  std::set<std::string> keys_;
};

}  // namespace

void write_xyz(const std::filesystem::path& path, const std::vector<XyzFrame>& frames) {
  GNN_CHECK(!lower_case(path.string()).ends_with(".gz"), path.string(),
            "XYZ is written as plain text; leave out .gz");
  std::string text;
  for (size_t i = 0; i < frames.size(); ++i) {
    FrameWriter(frames[i], fmt::format("{}: frame {}", path.string(), i + 1)).append_to(text);
  }
  write_file_atomically(path, text);
}

}  // namespace gnn
