#include "io/internal/pickled_numpy.h"

#include <algorithm>
#include <string>
#include <type_traits>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/internal/stored_numbers.h"

namespace gnn::detail {
namespace {

constexpr PickleGlobal kNumpyGlobals[] = {
    {"__builtin__", "bytes"},
    {"__builtin__", "list"},
    {"builtins", "bytes"},
    {"builtins", "list"},
    {"_codecs", "encode"},
    {"collections", "OrderedDict"},
    {"collections", "defaultdict"},
    {"numpy", "dtype"},
    {"numpy", "matrix"},
    {"numpy", "ndarray"},
    {"numpy.matrixlib.defmatrix", "matrix"},
    {"numpy.core.multiarray", "_reconstruct"},
    {"numpy.core.multiarray", "scalar"},
    {"numpy.core.numeric", "_frombuffer"},
    {"numpy._core.multiarray", "_reconstruct"},
    {"numpy._core.multiarray", "scalar"},
    {"numpy._core.numeric", "_frombuffer"},
    {"scipy.sparse.csr", "csr_matrix"},
    {"scipy.sparse._arrays", "csr_array"},
    {"scipy.sparse._csr", "csr_array"},
    {"scipy.sparse._csr", "csr_matrix"},
};

template <class T>
NumberType read_dtype(PickleValue dtype) {
  dtype.expect(dtype.is_call_of("dtype"), "a NumPy dtype");
  const std::string_view code = dtype.arguments()[0].string();
  constexpr std::string_view kCodes[] = {"b1", "i1", "i2", "i4", "i8", "u1",
                                         "u2", "u4", "u8", "f4", "f8"};
  GNN_CHECK(std::find(std::begin(kCodes), std::end(kCodes), code) != std::end(kCodes), dtype.file(),
            "holds NumPy type {}; only bool, integers, float32 and float64 can be read",
            excerpt(code));
  GNN_CHECK(std::is_floating_point_v<T> || code[0] != 'f', dtype.file(),
            "expected integers, found NumPy type {}", excerpt(code));
  const std::string_view order = dtype.state()[1].string();
  GNN_CHECK(order == "<" || order == ">" || order == "|", dtype.file(),
            "is damaged: {} is not a byte order", excerpt(order));
  return {NumberType::Kind{code[0]}, static_cast<size_t>(code[1] - '0'), order == ">"};
}

template <class T>
T decode_element(PickleValue origin, const char* bytes, NumberType type) {
  T value = 0;
  decode_numbers(origin.file(), bytes, type, 1, &value, dtype_of<T>());
  return value;
}

// Protocol 2 has no opcode for bytes. Python 3 writes `bytes()` or `encode(text, "latin1")`.
std::string read_bytes(PickleValue value) {
  if (value.is_call_of("bytes") && value.arguments().size() == 0) return {};
  if (!value.is_call_of("encode")) {
    value.expect(value.kind() == PickleKind::Bytes, "the bytes of an array");
    return std::string(value.string());
  }
  const std::string_view encoding = value.arguments()[1].string();
  GNN_CHECK(encoding == "latin1", value.file(), "holds bytes encoded as {}, not as latin1",
            excerpt(encoding));
  const std::string_view utf8 = value.arguments()[0].string();
  std::string bytes;
  for (size_t i = 0; i < utf8.size(); ++i) {
    uint8_t byte = utf8[i];
    if (byte >= 0x80) {
      GNN_CHECK((byte & 0xfe) == 0xc2 && i + 1 < utf8.size() && (utf8[i + 1] & 0xc0) == 0x80,
                value.file(), "is damaged: the bytes of an array are not Latin-1 text");
      byte = byte << 6 | (utf8[++i] & 0x3f);
    }
    bytes.push_back(static_cast<char>(byte));
  }
  return bytes;
}

struct ArrayParts {
  PickleValue shape;
  PickleValue dtype;
  PickleValue bytes;
  bool column_major;
};

ArrayParts find_parts(PickleValue array) {
  array.expect(is_numpy_array(array), "a NumPy array");
  if (array.is_call_of("_reconstruct")) {
    const PickleValue state = array.state();
    return {state[1], state[2], state[4], state[3].integer() != 0};
  }
  const PickleValue arguments = array.arguments();
  const std::string_view order = arguments[3].string();
  GNN_CHECK(order == "C" || order == "F", array.file(),
            "holds an array in memory order {}; only C and F can be read", excerpt(order));
  return {arguments[2], arguments[1], arguments[0], order == "F"};
}

}  // namespace

std::span<const PickleGlobal> numpy_globals() { return kNumpyGlobals; }

bool is_numpy_array(PickleValue value) {
  return value.is_call_of("_reconstruct") || value.is_call_of("_frombuffer");
}

template <class T>
NumpyArray<T> read_numpy_array(PickleValue value) {
  const ArrayParts parts = find_parts(value);
  const NumberType type = read_dtype<T>(parts.dtype);
  GNN_CHECK(parts.shape.size() <= 2, value.file(),
            "holds an array of {} dimensions, and the limit is 2", parts.shape.size());

  NumpyArray<T> array;
  size_t count = 1;
  for (size_t d = 0; d < parts.shape.size(); ++d) {
    const int64_t extent = read_integer(parts.shape[d]);
    // The bound keeps the products below from overflowing.
    GNN_CHECK(extent >= 0 && extent <= static_cast<int64_t>(kMaxPickleBytes), value.file(),
              "is damaged: an array claims a dimension of {}", extent);
    array.shape.push_back(extent);
    count *= extent;
  }
  const std::string bytes = read_bytes(parts.bytes);
  GNN_CHECK(bytes.size() == count * type.width, value.file(),
            "is damaged: an array of {} elements needs {} bytes and has {}", count,
            count * type.width, bytes.size());

  array.values.resize(count);
  const bool transpose = parts.column_major && array.shape.size() == 2;
  for (size_t i = 0; i < count; ++i) {
    const size_t stored = transpose ? i % array.shape[1] * array.shape[0] + i / array.shape[1] : i;
    array.values[i] = decode_element<T>(value, &bytes[stored * type.width], type);
  }
  return array;
}

template NumpyArray<float> read_numpy_array(PickleValue);
template NumpyArray<int64_t> read_numpy_array(PickleValue);

int64_t read_integer(PickleValue value) {
  if (!value.is_call_of("scalar")) return value.integer();
  const NumberType type = read_dtype<int64_t>(value.arguments()[0]);
  const std::string bytes = read_bytes(value.arguments()[1]);
  GNN_CHECK(bytes.size() == type.width, value.file(),
            "is damaged: an integer needs {} bytes and has {}", type.width, bytes.size());
  return decode_element<int64_t>(value, bytes.data(), type);
}

}  // namespace gnn::detail
