// numpy.lib.format documents the file: a magic string, a Python dict as text, and the elements.

#include "io/internal/npy.h"

#include <fmt/format.h>
#include <gnn/ops/rearrange.h>

#include <charconv>
#include <numeric>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/internal/stored_numbers.h"

namespace gnn {
namespace detail {
namespace {

constexpr uint32_t kMaxNpyHeaderBytes = 65'535;

class Header {
 public:
  explicit Header(Input& input) : file_(input.name()) {
    const std::string start = input.read(std::min<uint64_t>(input.bytes_left(), 8));
    GNN_CHECK(start.size() == 8 && start.starts_with(kNpyMagic), file_,
              "is not a NumPy array: it starts with {}", excerpt(start));
    const int version = static_cast<uint8_t>(start[6]);
    GNN_CHECK(version >= 1 && version <= 3, file_, "has .npy version {}; only 1 to 3 can be read",
              version);
    uint32_t length = 0;
    input.read(reinterpret_cast<char*>(&length), version == 1 ? 2 : 4);
    GNN_CHECK(length <= kMaxNpyHeaderBytes, file_, "has a header of {} bytes, and the limit is {}",
              length, kMaxNpyHeaderBytes);
    text_ = input.read(length);
    std::erase(text_, ' ');
    std::ranges::replace(text_, '"', '\'');
  }

  NumberType type() const {
    const std::string_view value = after("descr");
    const std::string_view code = value.substr(0, value.find_first_of(",}"));
    for (const std::string_view known :
         {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}) {
      for (const char order : {'<', '>', '|', '='}) {
        if (code != fmt::format("'{}{}'", order, known)) continue;
        return {NumberType::Kind{known[0]}, static_cast<size_t>(known[1] - '0'), order == '>'};
      }
    }
    GNN_CHECK(code != "'|O'", file_,
              "holds pickled Python objects, which are never read; save an array of numbers, "
              "such as a sparse matrix's toarray()");
    fail(file_, "holds the NumPy type {}; only bool, integers and float16 to float64 can be read",
         excerpt(code.substr(code.starts_with('\'') ? 1 : 0, code.rfind('\'') - 1)));
  }

  bool is_column_major() const {
    const std::string_view value = after("fortran_order");
    require(value.starts_with("True") || value.starts_with("False"));
    return value.starts_with("True");
  }

  Shape shape() const {
    std::string_view rest = after("shape");
    require(rest.starts_with('('));
    rest.remove_prefix(1);
    Shape sizes;
    while (!rest.starts_with(')')) {
      const auto [end, error] = std::from_chars(rest.begin(), rest.end(), sizes.emplace_back());
      require(error == std::errc());
      rest = {end, rest.end()};
      if (rest.starts_with('L')) rest.remove_prefix(1);  // Python 2
      if (rest.starts_with(',')) rest.remove_prefix(1);
    }
    return sizes;
  }

 private:
  std::string_view after(std::string_view key) const {
    const std::string quoted = fmt::format("'{}':", key);
    const size_t place = text_.find(quoted);
    require(place != std::string::npos);
    return std::string_view(text_).substr(place + quoted.size());
  }

  void require(bool holds) const {
    GNN_CHECK(holds, file_, "is damaged: its header is {}", excerpt(text_));
  }

  std::string file_, text_;
};

}  // namespace

NpyLayout read_npy_layout(Input& input) {
  const Header header(input);
  NpyLayout layout{header.type(), header.shape(), header.is_column_major()};
  if (layout.is_column_major) std::ranges::reverse(layout.stored_shape);
  return layout;
}

Tensor read_npy(Input& input, std::optional<DType> dtype) {
  const auto [type, shape, is_column_major] = read_npy_layout(input);
  Tensor values = read_numbers(input, type, shape, dtype.value_or(type.nearest_dtype()));
  input.require_end();
  if (!is_column_major) return values;
  std::vector<int> reversed(shape.size());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  return permute(values, reversed).contiguous();
}

bool holds_none(Input& input) {
  constexpr uint64_t kMaxBytes = 400;
  if (input.bytes_left() > kMaxBytes) return false;
  const std::string bytes = input.read(input.bytes_left());
  // The pickle ends with a list to which None is appended.
  return bytes.find("'|O', 'fortran_order': False, 'shape': ()") != bytes.npos &&
         bytes.substr(bytes.size() - 8).find("Nat") != bytes.npos;
}

}  // namespace detail

using namespace detail;

Tensor read_npy(const std::filesystem::path& path, std::optional<DType> dtype) {
  const Tensor values = detail::read_npy(*open_file(path), dtype);
  return !dtype && values.dtype() == DType::Float64 ? values.to(DType::Float32) : values;
}

std::string detail::npy_bytes(const Tensor& tensor) {
  const Tensor stored = tensor.dtype() == DType::BFloat16 ? tensor.to(DType::Float32) : tensor;
  const NumberType type = NumberType::of(stored.dtype());
  std::string header =
      fmt::format("{{'descr': '{}{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                  type.width == 1 ? '|' : '<', static_cast<char>(type.kind), type.width,
                  fmt::join(stored.shape(), ", "), stored.dim() == 1 ? "," : "");
  // The elements start at a multiple of 64 bytes.
  constexpr size_t kBeforeHeader = 10;
  header.append(63 - (kBeforeHeader + header.size()) % 64, ' ') += '\n';
  std::string bytes(kNpyMagic);
  bytes += {1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)};
  append_elements(bytes += header, stored);
  return bytes;
}

void write_npy(const std::filesystem::path& path, const Tensor& tensor) {
  write_file_atomically(path, npy_bytes(tensor));
}

}  // namespace gnn
