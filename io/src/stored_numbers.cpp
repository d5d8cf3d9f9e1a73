#include "io/internal/stored_numbers.h"

#include <bit>
#include <cmath>

#include "gnn/internal/backend/scalars.h"
#include "gnn/internal/core/tensor_impl.h"
#include "gnn/internal/ops/copy.h"

namespace gnn::detail {
namespace {

static_assert(std::endian::native == std::endian::little);

uint64_t bits_at(const char* bytes, NumberType type) {
  uint64_t bits = 0;
  std::memcpy(&bits, bytes, type.width);
  return type.big_endian ? __builtin_bswap64(bits) >> (64 - 8 * type.width) : bits;
}

double real_of(uint64_t bits, NumberType type) {
  if (type.width == 8) return std::bit_cast<double>(bits);
  if (type.width == 4) return std::bit_cast<float>(static_cast<uint32_t>(bits));
  return load_as<float>(&bits, type.nearest_dtype(), 0);
}

int64_t integer_of(std::string_view file, uint64_t bits, NumberType type) {
  if (type.kind == NumberType::Bool) return bits != 0 ? 1 : 0;
  if (type.kind == NumberType::Unsigned) {
    GNN_CHECK(bits <= INT64_MAX, file, "holds {}, which is past the limit of 2^63 - 1", bits);
    return static_cast<int64_t>(bits);
  }
  const size_t spare_bits = 64 - 8 * type.width;
  return static_cast<int64_t>(bits << spare_bits) >> spare_bits;
}

// Any byte but 0 and 1 would be no valid bool.
bool needs_no_conversion(NumberType type, DType dtype) {
  return dtype != DType::Bool && type == NumberType::of(dtype);
}

}  // namespace

NumberType NumberType::of(DType dtype) {
  if (dtype == DType::BFloat16) return {BFloat, 2};
  return {is_floating(dtype) ? Float : is_integer(dtype) ? Signed : Bool, size_of(dtype)};
}

DType NumberType::nearest_dtype(DType widest) const {
  if (kind == Bool) return DType::Bool;
  if (kind == BFloat) return DType::BFloat16;
  if (kind == Float) return width == 2 ? DType::Float16 : width == 4 ? DType::Float32 : widest;
  return kind == Signed && width == 4 ? DType::Int32 : DType::Int64;
}

void decode_numbers(std::string_view file, const char* bytes, NumberType type, int64_t count,
                    void* out, DType dtype) {
  const bool is_real = is_floating(type.nearest_dtype());
  for (int64_t i = 0; i < count; ++i) {
    const uint64_t bits = bits_at(bytes + i * type.width, type);
    if (!is_real) {
      store_as(out, dtype, i, integer_of(file, bits, type));
      continue;
    }
    const double real = real_of(bits, type);
    GNN_CHECK(!is_integer(dtype) || (real == std::floor(real) && std::abs(real) < 0x1p63), file,
              "holds {} where a whole number is due", real);
    store_as(out, dtype, i, real);
  }
}

uint64_t checked_bytes(std::string_view file, NumberType type, const Shape& shape) {
  GNN_CHECK(shape.size() <= kMaxDims, file, "holds an array of {} dimensions, and the limit is {}",
            shape.size(), kMaxDims);
  double elements = 1;
  for (const int64_t size : shape) {
    elements *= static_cast<double>(std::max<int64_t>(size, 1));
    GNN_CHECK(size >= 0 && elements <= 0x1p56, file, "is damaged: an array claims the shape {}",
              to_string(shape));
  }
  return element_count(shape) * type.width;
}

Tensor read_numbers(Input& input, NumberType type, const Shape& shape, DType dtype) {
  const uint64_t bytes = checked_bytes(input.name(), type, shape);
  input.require_bytes(bytes);
  Tensor values = empty(shape, dtype);
  if (needs_no_conversion(type, dtype)) {
    input.read(address<char>(values), bytes);
    return values;
  }
  constexpr int64_t kAtOnce = 1 << 14;
  for (int64_t done = 0; done < values.numel(); done += kAtOnce) {
    const int64_t count = std::min(kAtOnce, values.numel() - done);
    decode_numbers(input.name(), input.read(count * type.width).data(), type, count,
                   address<char>(values) + done * size_of(dtype), dtype);
  }
  return values;
}

bool lies_within(int64_t elements, int64_t offset, const Shape& shape, const Shape& strides) {
  if (shape.size() != strides.size() || offset < 0) return false;
  auto last = static_cast<double>(offset);
  for (size_t d = 0; d < shape.size(); ++d) {
    if (strides[d] < 0) return false;
    last += static_cast<double>(shape[d] - 1) * static_cast<double>(strides[d]);
  }
  return element_count(shape) == 0 || last < static_cast<double>(elements);
}

void append_elements(std::string& bytes, const Tensor& tensor) {
  if (tensor.numel() == 0) return;
  const Tensor host = contiguous(tensor.detach().to(Device::cpu()));
  bytes.append(address<char>(host), host.numel() * size_of(host.dtype()));
}

}  // namespace gnn::detail
