#include "importer/src/readers/pt2_tensors.h"

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/shapes.h"
#include "gnn/internal/core/tensor_impl.h"
#include "importer/src/ops/call.h"
#include "io/internal/file.h"
#include "io/internal/json.h"
#include "io/internal/stored_numbers.h"

namespace gnn::importer {
namespace {

using Json = nlohmann::json;

/// A size, or a free one's value in the exported example.
std::optional<int64_t> example_of(const Json& size) {
  if (size.contains("as_int")) return size["as_int"].get<int64_t>();
  const Json& hint = size.at("as_expr").at("hint");
  return hint.contains("as_int") ? std::optional(hint["as_int"].get<int64_t>()) : std::nullopt;
}

Shape fixed_sizes(const Json& sizes) {
  Shape shape;
  for (const Json& size : sizes) shape.push_back(size.at("as_int").get<int64_t>());
  return shape;
}

}  // namespace

std::string pt2_type_name(int64_t code) {
  constexpr const char* kNames[] = {"unknown",   "uint8",      "int8",    "int16",   "int32",
                                    "int64",     "float16",    "float32", "float64", "complex32",
                                    "complex64", "complex128", "bool",    "bfloat16"};
  return code >= 0 && code < std::ssize(kNames) ? kNames[code] : fmt::format("type {}", code);
}

bool was_contiguous(const Json& meta) {
  const Json &sizes = meta.at("sizes"), &strides = meta.at("strides");
  std::optional<double> expected = 1;
  for (size_t d = sizes.size(); d-- > 0;) {
    const std::optional<int64_t> size = example_of(sizes.at(d)), stride = example_of(strides.at(d));
    if (size == 1) continue;
    // A stride that depends on the data is none that is fixed.
    const bool differs =
        expected ? !stride || static_cast<double>(*stride) != *expected : stride.has_value();
    if (differs) return false;
    expected =
        expected && size ? std::optional(*expected * static_cast<double>(*size)) : std::nullopt;
  }
  return true;
}

Json read_pt2_json(const detail::Archive& archive, const std::string& member) {
  constexpr uint64_t kMostBytes = 1 << 28;
  const detail::InputPtr input = archive.open(member);
  GNN_CHECK(input->bytes_left() <= kMostBytes, input->name(), "has {} bytes, and the limit is {}",
            input->bytes_left(), kMostBytes);
  const std::string text = input->read(input->bytes_left());
  input->require_end();
  return detail::parse_json(archive.path().string(), "a graph", text, {64, 1 << 24});
}

Pt2Tensors::Pt2Tensors(const detail::Archive& archive, const std::string& folder,
                       const std::string& model)
    : archive_(archive) {
  for (const std::string_view kind : {"weights", "constants"}) {
    const std::string own = fmt::format("{}data/{}/", folder, kind);
    const std::string list = fmt::format("{}{}_{}_config.json", own, model, kind);
    GNN_CHECK(archive.has(list), archive.path().string(), "{}", kSavedTooEarly);
    const Json config = read_pt2_json(archive, list);
    for (const auto& entry : config.at("config").items()) {
      entries_[entry.key()] = {own + entry.value().at("path_name").get<std::string>(),
                               entry.value()};
    }
  }
}

Pt2Tensors::Stored Pt2Tensors::read(const std::string& name) {
  const std::string file = archive_.path().string();
  const auto found = entries_.find(name);
  GNN_CHECK(found != entries_.end(), file, "is damaged: it lacks the tensor {}",
            detail::excerpt(name));
  const auto& [member, payload] = found->second;
  const Json& meta = payload.at("tensor_meta");
  GNN_CHECK(payload.at("use_pickle") == false && meta.at("layout") == kStrided, file,
            "{} is no plain, dense tensor", detail::excerpt(name));
  const std::string type_name = pt2_type_name(meta.at("dtype").get<int64_t>());
  const std::optional<DType> dtype = dtype_named(type_name);
  if (!dtype)
    detail::fail(file, "{} has the type {}, which gnn lacks", detail::excerpt(name), type_name);

  const detail::NumberType type = detail::NumberType::of(*dtype);
  Tensor& storage = storages_[member + type_name];
  if (!storage.defined()) {
    const detail::InputPtr input = archive_.open(member);
    storage = read_numbers(*input, type, {static_cast<int64_t>(input->bytes_left() / type.width)},
                           *dtype);
    input->require_end();
    elements_left_ += 4 * storage.numel();
  }
  const Shape shape = fixed_sizes(meta.at("sizes")), strides = fixed_sizes(meta.at("strides"));
  const auto offset = meta.at("storage_offset").at("as_int").get<int64_t>();
  const std::string identity = fmt::format("{} {} {} {} {}", member, type_name, to_string(shape),
                                           to_string(strides), offset);
  Tensor& view = views_[identity];
  if (!view.defined()) {
    elements_left_ -= static_cast<int64_t>(checked_bytes(file, type, shape) / type.width);
    GNN_CHECK(elements_left_ >= 0, file, "has views of over 4 times the elements that it stores");
    GNN_CHECK(detail::lies_within(storage.numel(), offset, shape, strides), file,
              "is damaged: {}, of shape {}, reaches outside its storage", detail::excerpt(name),
              to_string(shape));
    view = detail::element_count(shape) == 0
               ? empty(shape, *dtype)
               : detail::restride(storage, shape, strides, offset).contiguous();
  }
  return {view, meta.at("requires_grad") == true, identity};
}

}  // namespace gnn::importer
