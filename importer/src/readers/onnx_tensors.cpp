#include "importer/src/readers/onnx_tensors.h"

#include <charconv>
#include <fstream>

#include "gnn/internal/base/check.h"
#include "gnn/internal/core/tensor_impl.h"
#include "importer/src/ops/call.h"
#include "io/internal/file.h"
#include "io/internal/stored_numbers.h"

namespace gnn::importer {
namespace {

namespace fs = std::filesystem;

template <class Numbers>
std::string_view bytes_of(const Numbers& numbers) {
  return {reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(numbers[0])};
}

/// The elements of a tensor that lists them as numbers. Types of under 32 bits have a word each.
std::string listed_bytes(const onnx::TensorProto& proto, DType dtype) {
  if (dtype == DType::Float32) return std::string(bytes_of(proto.float_data()));
  if (dtype == DType::Float64) return std::string(bytes_of(proto.double_data()));
  if (dtype == DType::Int64) return std::string(bytes_of(proto.int64_data()));
  std::string bytes;
  for (const int32_t word : proto.int32_data())
    bytes.append(reinterpret_cast<const char*>(&word), size_of(dtype));
  return bytes;
}

}  // namespace

std::string onnx_type_name(int64_t code) {
  constexpr const char* kNames[] = {"undefined",  "float32", "uint8",  "int8",   "uint16",
                                    "int16",      "int32",   "int64",  "string", "bool",
                                    "float16",    "float64", "uint32", "uint64", "complex64",
                                    "complex128", "bfloat16"};
  return code >= 0 && code < std::ssize(kNames) ? kNames[code] : fmt::format("type {}", code);
}

std::string OnnxTensors::external_bytes(const onnx::TensorProto& proto, uint64_t count) {
  const std::string file = model_.string(), name = detail::excerpt(proto.name());
  std::string location;
  uint64_t offset = 0, length = count;
  for (const onnx::StringStringEntryProto& entry : proto.external_data()) {
    const std::string& text = entry.value();
    if (entry.key() == "location") location = text;
    if (entry.key() != "offset" && entry.key() != "length") continue;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(),
                                              entry.key() == "offset" ? offset : length);
    GNN_CHECK(error == std::errc() && end == text.data() + text.size(), file,
              "is damaged: the {} of {} is {}", entry.key(), name, detail::excerpt(text));
  }
  // Links are followed first, so that none leads out of the folder either.
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(model_).parent_path(), error);
  const fs::path inner = fs::path(location).lexically_normal();
  const auto is_inside = [](const fs::path& relative) {
    return !relative.empty() && relative.is_relative() && *relative.begin() != "..";
  };
  const fs::path path = is_inside(inner) ? fs::weakly_canonical(folder / inner, error) : fs::path();
  GNN_CHECK(is_inside(path.lexically_relative(folder)) && location.find('\0') == location.npos,
            file, "keeps {} in {}, which is outside the model's folder", name,
            detail::excerpt(location));
  GNN_CHECK(fs::is_regular_file(path, error), file,
            "keeps its weights in {}, which must stand beside it", detail::excerpt(location));
  const uint64_t size = detail::readable_size(path);
  GNN_CHECK(length == count && offset <= size && count <= size - offset &&
                (bytes_read_[path] += count) <= size,
            file, "is damaged, or {} is cut off: {} needs {} bytes from {} on",
            detail::excerpt(location), name, count, offset);
  std::string bytes(count, '\0');
  std::ifstream data(path, std::ios::binary);
  data.seekg(static_cast<std::streamoff>(offset)).read(bytes.data(), std::ssize(bytes));
  GNN_CHECK(data.good(), file, "{} cannot be read", detail::excerpt(location));
  return bytes;
}

Tensor OnnxTensors::read(const onnx::TensorProto& proto) {
  const std::string file = model_.string(), type_name = onnx_type_name(proto.data_type());
  const std::optional<DType> dtype = dtype_named(type_name);
  if (!dtype)
    detail::fail(file, "{} has the type {}, which gnn lacks", detail::excerpt(proto.name()),
                 type_name);
  const Shape shape(proto.dims().begin(), proto.dims().end());
  const detail::NumberType type = detail::NumberType::of(*dtype);
  const uint64_t count = checked_bytes(file, type, shape);
  const std::string bytes = proto.data_location() == onnx::TensorProto::EXTERNAL
                                ? external_bytes(proto, count)
                            : proto.has_raw_data() ? proto.raw_data()
                                                   : listed_bytes(proto, *dtype);
  GNN_CHECK(bytes.size() == count, file, "is damaged: {}, of shape {}, has {} bytes",
            detail::excerpt(proto.name()), to_string(shape), bytes.size());
  Tensor tensor = empty(shape, *dtype);
  decode_numbers(file, bytes.data(), type, tensor.numel(), detail::address<void>(tensor), *dtype);
  return tensor;
}

}  // namespace gnn::importer
