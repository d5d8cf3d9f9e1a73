#include <gnn/ops/join.h>
#include <gnn/ops/print.h>

#include <cmath>
#include <ostream>

#include "gnn/internal/core/part.h"
#include "gnn/internal/core/tensor_impl.h"

namespace gnn {
namespace {

using namespace detail;

constexpr int64_t kMaxElements = 1000;
constexpr int64_t kEdgeItems = 3;
constexpr size_t kLineWidth = 80;
constexpr std::string_view kOpening = "tensor(";

bool is_abridged(const Tensor& x, int dim) {
  return x.numel() > kMaxElements && x.size(dim) > 2 * kEdgeItems;
}

// Cut on the tensor's device, so that only what is shown comes to the host.
Tensor shown_part(const Tensor& x) {
  Tensor part = x.detach();
  for (int d = 0; d < x.dim(); ++d) {
    if (!is_abridged(x, d)) continue;
    part = cat({part.slice(d, 0, kEdgeItems), part.slice(d, -kEdgeItems, x.size(d))}, d);
  }
  return part;
}

std::vector<std::string> cells_of(const Tensor& x) {
  std::vector<std::string> cells;
  if (x.is_floating()) {
    for (const double value : x.to_vector<double>()) {
      cells.push_back(std::isnan(value) ? "nan" : fmt::format("{:.5g}", value));
    }
  } else {
    const bool is_mask = x.dtype() == DType::Bool;
    for (const int64_t value : x.to_vector<int64_t>()) {
      cells.push_back(is_mask ? fmt::format("{}", value != 0) : std::to_string(value));
    }
  }
  return cells;
}

class Printer {
 public:
  explicit Printer(const Tensor& x) : x_(x), cells_(cells_of(shown_part(x))) {
    for (const std::string& cell : cells_) width_ = std::max(width_, cell.size());
  }

  /// The next bracketed block, which starts at dimension `dim`.
  std::string block(int dim) {
    if (dim == x_.dim()) return fmt::format("{:>{}}", cells_[next_++], width_);
    const size_t indent = kOpening.size() + dim + 1;
    const bool is_row = dim == x_.dim() - 1;
    const size_t per_line = is_row ? (kLineWidth - indent) / (width_ + 2) : 1;
    const std::string line_break =
        fmt::format(",{:\n<{}}{:{}}", "", std::max(x_.dim() - dim - 1, 1), "", indent);
    const bool abridged = is_abridged(x_, dim);
    std::string text = "[";
    for (int64_t i = 0; i < (abridged ? 2 * kEdgeItems + 1 : x_.size(dim)); ++i) {
      if (i > 0) text += i % per_line == 0 ? line_break : ", ";
      text += abridged && i == kEdgeItems ? "..." : block(dim + 1);
    }
    return text + "]";
  }

 private:
  Tensor x_;
  std::vector<std::string> cells_;
  size_t width_ = 0;
  size_t next_ = 0;
};

}  // namespace

std::ostream& operator<<(std::ostream& out, const Tensor& x) {
  if (!x.defined()) return out << kOpening << "undefined)";
  if (is_part(x)) return out << kOpening << describe(x) << ")";
  return out << kOpening << (x.numel() == 0 ? "[]" : Printer(x).block(0)) << ", " << describe(x)
             << (x.requires_grad() ? ", requires_grad)" : ")");
}

}  // namespace gnn
