// The file is the length of a JSON header, the header, and the tensors' bytes with no gaps.

#include <nlohmann/json.hpp>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/names.h"
#include "gnn/internal/core/tensor_impl.h"
#include "io/internal/file.h"
#include "io/internal/json.h"
#include "io/internal/safetensors.h"
#include "io/internal/stored_numbers.h"
#include "io/src/state_dict.h"

namespace gnn {
namespace detail {
namespace {

using Json = nlohmann::json;

constexpr uint64_t kMaxJsonBytes = uint64_t{1} << 25;
constexpr const char* kMetadata = "__metadata__";

constexpr Named<NumberType> kTypes[] = {
    {"F64", {NumberType::Float, 8}},    {"F32", {NumberType::Float, 4}},
    {"F16", {NumberType::Float, 2}},    {"BF16", {NumberType::BFloat, 2}},
    {"I64", {NumberType::Signed, 8}},   {"I32", {NumberType::Signed, 4}},
    {"I16", {NumberType::Signed, 2}},   {"I8", {NumberType::Signed, 1}},
    {"U64", {NumberType::Unsigned, 8}}, {"U32", {NumberType::Unsigned, 4}},
    {"U16", {NumberType::Unsigned, 2}}, {"U8", {NumberType::Unsigned, 1}},
    {"BOOL", {NumberType::Bool, 1}}};

struct Entry {
  std::string name;
  NumberType type;
  Shape shape, offsets;
};

Entry entry_of(const std::string& file, const std::string& name, const Json& fields) {
  const auto sizes = [&](const char* key) {
    const Json& list = fields.at(key);
    const bool are_sizes = std::all_of(list.begin(), list.end(), [](const Json& size) {
      return size.is_number_unsigned() && size.get<uint64_t>() <= INT64_MAX;
    });
    GNN_CHECK(are_sizes, file, "is damaged: the {} of {} is no list of sizes", key, excerpt(name));
    return list.get<Shape>();
  };
  const auto type_name = fields.at("dtype").get<std::string>();
  const auto* type = std::ranges::find(kTypes, type_name, &Named<NumberType>::first);
  GNN_CHECK(type != std::end(kTypes), file, "{} has the type {}, which cannot be read",
            excerpt(name), excerpt(type_name));
  return {name, type->second, sizes("shape"), sizes("data_offsets")};
}

struct SafetensorsHeader {
  std::vector<Entry> entries;
  SafetensorsMetadata metadata;
};

SafetensorsHeader read_header(Input& input) try {
  const std::string& file = input.name();
  uint64_t header_bytes = 0;
  input.read(reinterpret_cast<char*>(&header_bytes), sizeof header_bytes);
  GNN_CHECK(header_bytes <= kMaxJsonBytes, file, "has a header of {} bytes, and the limit is {}",
            header_bytes, kMaxJsonBytes);
  const Json fields = parse_json(file, "a header", input.read(header_bytes), {});
  GNN_CHECK(fields.is_object(), file, "has a damaged header: it is no JSON object");
  SafetensorsHeader header;
  for (const auto& item : fields.items()) {
    if (item.key() != kMetadata) {
      header.entries.push_back(entry_of(file, item.key(), item.value()));
      continue;
    }
    for (const auto& text : item.value().items()) {
      if (text.value().is_string()) header.metadata[text.key()] = text.value();
    }
  }
  std::ranges::sort(header.entries, {}, &Entry::offsets);
  return header;
} catch (const Json::exception& error) {
  fail(input.name(), "has a damaged header: {}", cause_of(error));
}

}  // namespace

StateDict read_safetensors(const std::filesystem::path& path, DType widest) {
  const InputPtr input = open_file(path);
  const std::string& file = input->name();
  const SafetensorsHeader header = read_header(*input);
  StateDict state;
  int64_t offset = 0;
  for (const auto& [name, type, shape, offsets] : header.entries) {
    const auto bytes = static_cast<int64_t>(checked_bytes(file, type, shape));
    GNN_CHECK((offsets == Shape{offset, offset + bytes}), file,
              "is damaged: {}, of shape {}, should lie in the bytes from {} to {}", excerpt(name),
              to_string(shape), offset, offset + bytes);
    state.emplace_back(name, read_numbers(*input, type, shape, type.nearest_dtype(widest)));
    offset += bytes;
  }
  input->require_end();
  return state;
}

SafetensorsMetadata safetensors_metadata(const std::filesystem::path& path) {
  return read_header(*open_file(path)).metadata;
}

void write_safetensors(const std::filesystem::path& path, const StateDict& state,
                       SafetensorsMetadata metadata) {
  // With the widest types first, every tensor is aligned.
  StateDict sorted = state;
  std::ranges::sort(sorted, std::greater(), [](const auto& entry) {
    return std::pair(size_of(entry.second.dtype()), std::string_view(entry.first));
  });
  metadata["format"] = "pt";
  Json fields = {{kMetadata, metadata}};
  uint64_t offset = 0;
  for (const auto& [name, tensor] : sorted) {
    GNN_CHECK(!fields.contains(name), path.string(), "cannot be written: {} stands twice",
              excerpt(name));
    GNN_CHECK(
        !TensorImpl::of(tensor).is_shard, path.string(),
        "cannot be written: {} holds only this rank's rows; use save_weights, and then gnn convert",
        excerpt(name));
    const NumberType type = NumberType::of(tensor.dtype());
    const uint64_t end = offset + tensor.numel() * type.width;
    fields[name] = {{"dtype", std::ranges::find(kTypes, type, &Named<NumberType>::second)->first},
                    {"shape", tensor.shape()},
                    {"data_offsets", {std::exchange(offset, end), end}}};
  }
  std::string header = fields.dump();
  header.append((8 - header.size() % 8) % 8, ' ');
  const uint64_t header_bytes = header.size();
  GNN_CHECK(header_bytes <= kMaxJsonBytes, path.string(),
            "cannot be written: its header would have {} bytes, and the limit is {}", header_bytes,
            kMaxJsonBytes);
  std::string bytes(reinterpret_cast<const char*>(&header_bytes), sizeof header_bytes);
  bytes.reserve(bytes.size() + header_bytes + offset);
  bytes += header;
  for (const auto& entry : sorted) append_elements(bytes, entry.second);
  write_file_atomically(path, bytes);
}

}  // namespace detail

void write_safetensors(const std::filesystem::path& path, const StateDict& state) {
  detail::write_safetensors(path, state, {});
}

}  // namespace gnn
