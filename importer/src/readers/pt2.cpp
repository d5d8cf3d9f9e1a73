// A .pt2 file is a zip of the graph as JSON and of raw weights. torch/_export/serde/schema.py
// documents the JSON. The sample inputs, which are pickled, are never opened.

#include <fmt/format.h>

#include <cmath>

#include "gnn/internal/base/check.h"
#include "importer/src/ops/call.h"
#include "importer/src/readers/aliases.h"
#include "importer/src/readers/guards.h"
#include "importer/src/readers/pt2_tensors.h"
#include "importer/src/readers/readers.h"
#include "io/internal/file.h"
#include "io/internal/json.h"

namespace gnn::importer {
namespace {

using Json = nlohmann::json;
using detail::excerpt;

constexpr int kSchemaMajor = 8;

/// Their results share the elements of their first argument.
constexpr std::string_view kViews[] = {
    "_unsafe_view", "chunk",     "detach", "diagonal",  "expand",
    "expand_as",    "movedim",   "mT",     "narrow",    "numpy_T",
    "permute",      "select",    "slice",  "split",     "split_with_sizes",
    "squeeze",      "swapaxes",  "t",      "transpose", "unbind",
    "unflatten",    "unsqueeze", "view",   "view_as",   "broadcast_to"};
/// These do if the strides allow it.
constexpr std::string_view kViewsOrCopies[] = {"contiguous", "flatten", "ravel", "reshape",
                                               "reshape_as"};

/// The one field that a union of the schema has.
std::pair<std::string, const Json&> field_of(const Json& choice) {
  const auto& fields = choice.get_ref<const Json::object_t&>();
  if (fields.size() != 1)
    throw Json::other_error::create(501, "a union has not one field", nullptr);
  return {fields.begin()->first, fields.begin()->second};
}

/// Of a tensor or a symbolic number. Empty for a literal.
std::string name_in(const Json& argument) {
  if (!argument.is_object() || argument.size() != 1) return {};
  const auto [kind, content] = field_of(argument);
  if (kind == "name" || kind == "as_name") return content.get<std::string>();
  return name_in(content);
}

/// "torch.ops.aten.add_.Tensor" has the space "aten", the base "add_" and the overload ".Tensor".
struct OpName {
  explicit OpName(std::string_view target) {
    constexpr std::string_view kOps = "torch.ops.";
    const bool is_op = target.starts_with(kOps);
    if (is_op) target.remove_prefix(kOps.size());
    const size_t dot = is_op ? target.find('.') : target.rfind('.');
    space = is_op ? target.substr(0, dot) : "python";
    target.remove_prefix(dot == target.npos ? 0 : dot + 1);
    base = target.substr(0, target.find('.'));
    overload = target.substr(base.size());
    if (overload == ".default") overload.clear();
    if (space != "aten") return;
    has_out = overload == ".out";
    if (has_out) overload.clear();
    if (base.ends_with('_') && !base.ends_with("__")) {
      base.pop_back();
      is_in_place = true;
    } else if (base == "__iand__" || base == "__ior__" || base == "__ixor__") {
      base.erase(2, 1);
      is_in_place = true;
    }
  }

  std::string whole() const { return space + "::" + base + overload; }
  bool is_among(std::span<const std::string_view> names) const {
    return space == "aten" && std::ranges::count(names, base) > 0;
  }

  std::string space, base, overload;
  bool is_in_place = false, has_out = false;
};

class Pt2Reader {
 public:
  Pt2Reader(const detail::Archive& archive, const std::string& folder, const std::string& model)
      : builder_(archive.path().string()),
        program_(read_pt2_json(archive, fmt::format("{}models/{}.json", folder, model))),
        tensors_(archive, folder, model) {}

  OpGraph read() {
    const Json& version = program_.at("schema_version");
    GNN_CHECK(version.at("major") == kSchemaMajor, builder_.file,
              "has version {} of torch.export's schema, and gnn reads version {}",
              excerpt(version.at("major").dump()), kSchemaMajor);
    builder_.graph.format =
        fmt::format("torch.export, schema {}.{}", kSchemaMajor, version.at("minor").get<int>());
    const Json& module = program_.at("graph_module");
    const Json &graph = module.at("graph"), &signature = module.at("signature");
    for (const Json& spec : signature.at("input_specs")) read_input(spec, graph);
    for (const Json& guard : program_.value("guards_code", Json::array()))
      add_guard(builder_, guard.get<std::string>());
    for (const Json& node : graph.at("nodes")) read_node(node, graph);
    read_outputs(module);
    return builder_.finish();
  }

 private:
  ModelPort port_of(const std::string& name, const Json& argument, const Json& graph) const {
    const auto [kind, content] = field_of(argument);
    if (kind != "as_tensor") {
      const DType dtype = kind == "as_sym_int"    ? DType::Int64
                          : kind == "as_sym_bool" ? DType::Bool
                                                  : DType::Float64;
      return {name, dtype, std::vector<ModelPort::Size>()};
    }
    const Json& meta = graph.at("tensor_values").at(name_in(content));
    const std::string type_name = pt2_type_name(meta.at("dtype").get<int64_t>());
    const std::optional<DType> dtype = dtype_named(type_name);
    if (!dtype)
      detail::fail(builder_.file, "{} has the type {}, which gnn lacks", excerpt(name), type_name);
    std::vector<ModelPort::Size> sizes;
    for (const Json& size : meta.at("sizes")) sizes.push_back(size_of(size));
    return {name, *dtype, sizes};
  }

  ModelPort::Size size_of(const Json& size) const {
    if (size.contains("as_int"))
      return {size["as_int"].get<int64_t>(), size["as_int"].get<int64_t>()};
    constexpr std::string_view kSymbol = "Symbol('";
    const auto text = size.at("as_expr").at("expr_str").get<std::string>();
    if (!text.starts_with(kSymbol)) return {};
    ModelPort::Size free{
        .name = text.substr(kSymbol.size(), text.find('\'', kSymbol.size()) - kSymbol.size())};
    const Json range = program_.at("range_constraints").value(free.name, Json::object());
    // The export assumes that every size is at least 2, and PyTorch lets 0 and 1 pass all the same.
    if (const Json min = range.value("min_val", Json()); min.is_number() && min > 2) free.min = min;
    if (const Json max = range.value("max_val", Json()); max.is_number()) free.max = max;
    return free;
  }

  void read_input(const Json& spec, const Json& graph) {
    const auto [kind, content] = field_of(spec);
    if (kind == "constant_input") {
      const Json& value = field_of(content.at("value")).second;
      const bool is_number = value.is_number() || content["value"].contains("as_bool");
      if (is_number)
        builder_.graph.fixed_inputs[content.at("name")] = value.is_number() ? value.get<double>()
                                                          : value == true   ? 1
                                                                            : 0;
      return;
    }
    const std::string name = name_in(content.at("arg"));
    if (kind == "user_input") {
      if (name.empty()) return;
      return aliases_.define(name, builder_.add_input(port_of(name, content.at("arg"), graph)));
    }
    GNN_CHECK(kind == "parameter" || kind == "buffer" || kind == "tensor_constant", builder_.file,
              "has an input of the kind {}, which gnn lacks", excerpt(kind));
    const auto path = content.at(kind + "_name").get<std::string>();
    const auto [tensor, requires_grad, identity] = tensors_.read(path);
    if (kind == "tensor_constant" || content.value("persistent", true) == false)
      return aliases_.define(name, builder_.add_constant(tensor), path);
    const bool is_parameter = kind == "parameter" && tensor.is_floating();
    const Id fresh = builder_.new_id();
    const Id id = is_parameter && tensor.numel() > 0
                      ? tied_.try_emplace(identity, fresh).first->second
                      : fresh;
    builder_.graph.weights.push_back(
        {path, id, is_parameter ? tensor : tensor.clone(), is_parameter, requires_grad});
    aliases_.define(name, id, path);
  }

  Id id_of(const Json& item) {
    if (const std::string name = name_in(item); !name.empty()) return aliases_.read(name);
    if (item.is_object()) {
      const auto [kind, content] = field_of(item);
      if (kind == "as_float" && content.is_number())
        return builder_.add_number(content.get<double>());
      return kind == "as_none" ? kNone : id_of(content);
    }
    if (item.is_boolean()) return builder_.add_bool(item.get<bool>());
    if (item.is_number_integer()) return builder_.add_number(item.get<int64_t>());
    if (item.is_number()) return builder_.add_number(item.get<double>());
    const auto word = item.get<std::string>();
    return builder_.add_number(word == "Infinity"    ? INFINITY
                               : word == "-Infinity" ? -INFINITY
                                                     : NAN);
  }

  /// What is not supported goes into the op's name, so that it is listed with the missing ops.
  void read_argument(const Json& input, Step& step) {
    constexpr std::string_view kOfNoEffect[] = {"as_device", "as_memory_format"};
    constexpr std::string_view kSingle[] = {"as_none",      "as_tensor",   "as_int",
                                            "as_float",     "as_bool",     "as_sym_int",
                                            "as_sym_float", "as_sym_bool", "as_optional_tensor"};
    constexpr std::string_view kLists[] = {
        "as_tensors",  "as_ints",       "as_floats",    "as_bools",
        "as_sym_ints", "as_sym_floats", "as_sym_bools", "as_optional_tensors"};
    const auto [kind, content] = field_of(input.at("arg"));
    Argument& argument = step.arguments.emplace_back(Argument{input.at("name").get<std::string>()});
    if (std::ranges::count(kSingle, kind) > 0) {
      argument.values = {id_of(input.at("arg"))};
    } else if (std::ranges::count(kLists, kind) > 0) {
      argument.is_list = true;
      for (const Json& item : content) argument.values.push_back(id_of(item));
    } else if (kind == "as_string") {
      argument.text = content.get<std::string>();
    } else if (kind == "as_scalar_type") {
      argument.text = pt2_type_name(content.get<int64_t>());
      if (!dtype_named(argument.text)) step.op += fmt::format(" (of {})", argument.text);
    } else if (kind == "as_layout") {
      if (content != kStrided) step.op += " (sparse)";
    } else if (std::ranges::count(kOfNoEffect, kind) == 0 && !step.op.starts_with("higher_order")) {
      step.op += fmt::format(" (with an argument {})", kind);
    }
  }

  static std::vector<std::string> names_of(const Json& arguments) {
    std::vector<std::string> names;
    for (const Json& argument : arguments) {
      const Json& content = field_of(argument).second;
      if (!content.is_array()) names.push_back(name_in(argument));
      for (size_t i = 0; content.is_array() && i < content.size(); ++i)
        names.push_back(name_in(content[i]));
    }
    return names;
  }

  /// A `with` block is a graph of its own, which is the node's input number `place`.
  void read_block(const Json& node, size_t place, bool records) {
    const Json& inputs = node.at("inputs");
    const Json& block = inputs.at(place).at("arg").at("as_graph").at("graph");
    const size_t before = aliases_.count();
    const size_t outer_frozen = std::exchange(frozen_, records ? frozen_ : before);
    const std::vector<std::string> inner = names_of(block.at("inputs"));
    for (size_t i = 0; i < inner.size(); ++i) {
      const std::string outer = name_in(inputs.at(place + 1 + i).at("arg"));
      if (!outer.empty()) aliases_.define_same(inner[i], outer);
    }
    for (const Json& own : block.at("nodes")) read_node(own, block);
    frozen_ = outer_frozen;
    const std::vector<std::string> made = names_of(block.at("outputs")),
                                   names = names_of(node.at("outputs"));
    for (size_t i = 0; i < std::min(made.size(), names.size()); ++i) {
      if (made[i].empty()) continue;
      if (records) {
        aliases_.define_same(names[i], made[i]);
        continue;
      }
      Step step{"aten::detach", {{"self", {aliases_.read(made[i])}}}};
      step.results = builder_.add_step(step, 1);
      if (aliases_.is_older(made[i], before)) {
        aliases_.define_view(names[i], made[i], std::make_shared<Step>(step), 0);
      } else {
        aliases_.define(names[i], step.results[0]);
      }
    }
  }

  /// Whether the op returns its first argument itself.
  static bool returns_self(const OpName& op, const Json& node, const Json* self,
                           const Json* result) {
    const auto is_set = [&](const char* name) {
      return std::ranges::any_of(node.at("inputs"), [&](const Json& input) {
        return input.at("name") == name && input.at("arg").value("as_bool", false);
      });
    };
    if (op.space != "aten" || self == nullptr || result == nullptr) return false;
    if (op.base == "dropout") return !is_set("train");
    return op.base == "alias" || ((op.base == "to" || op.base == "type_as") &&
                                  self->at("dtype") == result->at("dtype") && !is_set("copy"));
  }

  void write(const std::string& target, Id value, const Json* meta) {
    const bool has_gradients =
        meta == nullptr || pt2_type_name(meta->at("dtype")).find("float") != std::string::npos;
    GNN_CHECK(
        !has_gradients || (!aliases_.is_detached(target) && !aliases_.is_older(target, frozen_)),
        builder_.file,
        "writes to {} in place behind the back of its gradient, through detach() or under "
        "no_grad(); make a new tensor there",
        excerpt(target));
    const Step typed{"aten::type_as", {{"self", {value}}, {"other", {aliases_.read(target)}}}};
    aliases_.write(target, builder_.add_step(typed, 1)[0]);
  }

  void read_node(const Json& node, const Json& graph) {
    const OpName op(node.at("target").get<std::string>());
    if (op.whole() == "aten::_assert_tensor_metadata") return;
    const Json& inputs = node.at("inputs");
    const auto is_on = [&](size_t input) {
      return inputs.at(input).at("arg").at("as_bool") == true;
    };
    if (op.whole() == "higher_order::wrap_with_set_grad_enabled")
      return read_block(node, 1, is_on(0));
    if (op.whole() == "higher_order::wrap_with_autocast" && !is_on(2))
      return read_block(node, 4, true);
    std::vector<std::string> names = names_of(node.at("outputs"));
    if (names == std::vector<std::string>{""}) names.clear();
    const std::string self = inputs.empty() ? "" : name_in(inputs.at(0).at("arg"));
    const auto meta_of = [&metas = graph.at("tensor_values")](const std::string& name) {
      return metas.contains(name) ? &metas.at(name) : nullptr;
    };
    const Json *before = meta_of(self), *after = names.empty() ? nullptr : meta_of(names[0]);
    if (returns_self(op, node, before, after)) return aliases_.define_same(names[0], self);

    Step step{op.whole()};
    for (const Json& input : inputs) read_argument(input, step);
    const bool is_bitwise = op.base.starts_with("bitwise_") || op.base.starts_with("__");
    if (is_bitwise && op.base != "bitwise_not" && after != nullptr &&
        pt2_type_name(after->at("dtype")) != "bool")
      step.op += " (of integers)";
    // A copy is always contiguous, and a view only if what it views is.
    const bool is_view = op.is_among(kViews) ||
                         (op.is_among(kViewsOrCopies) && before != nullptr && after != nullptr &&
                          (was_contiguous(*before) || !was_contiguous(*after)));
    // The export puts detach_() after torch.tensor(), whose result nothing else holds.
    const bool is_fresh = op.is_in_place && op.base == "detach";
    const bool writes = (op.is_in_place || op.has_out) && !is_view;
    step.results = builder_.add_step(step, writes ? 1 : names.size());
    if (writes) {
      const std::string target =
          op.has_out ? name_in(inputs.at(inputs.size() - 1).at("arg")) : self;
      write(target, step.results[0], meta_of(target));
      if (!names.empty()) aliases_.define_same(names[0], target);
      return;
    }
    const auto shared = is_view && !is_fresh ? std::make_shared<const Step>(step) : nullptr;
    for (size_t i = 0; i < names.size(); ++i) {
      if (shared != nullptr) aliases_.define_view(names[i], self, shared, i);
      if (shared == nullptr) aliases_.define(names[i], step.results[i]);
    }
  }

  /// The keys, if the model returns a flat dict of that many values.
  static std::vector<std::string> keys_of_outputs(const std::string& file, const Json& module,
                                                  size_t count) {
    const Json::json_pointer spec("/module_call_graph/0/signature/out_spec");
    const Json tree = detail::parse_json(file, "a graph", module.value(spec, "null"), {});
    if (!tree.is_array() || tree.size() != 2 || tree[1].value("type", Json()) != "builtins.dict")
      return {};
    const Json keys =
        detail::parse_json(file, "a graph", tree[1].at("context").get<std::string>(), {});
    const auto is_leaf = [](const Json& child) { return child.at("type").is_null(); };
    if (!std::ranges::all_of(tree[1].at("children_spec"), is_leaf)) return {};
    if (keys.size() != count || !std::ranges::all_of(keys, &Json::is_string)) return {};
    return keys.get<std::vector<std::string>>();
  }

  void read_outputs(const Json& module) {
    std::vector<const Json*> returned;
    for (const Json& spec : module.at("signature").at("output_specs")) {
      const auto [kind, content] = field_of(spec);
      if (kind == "user_input_mutation") continue;
      GNN_CHECK(kind == "user_output", builder_.file,
                "has an output of the kind {}; call model.eval() before the export", excerpt(kind));
      returned.push_back(&content.at("arg"));
    }
    const std::vector<std::string> keys = keys_of_outputs(builder_.file, module, returned.size());
    for (size_t i = 0; i < returned.size(); ++i) {
      const std::string value = name_in(*returned[i]);
      if (value.empty()) continue;
      const std::string name = !keys.empty()          ? keys[i]
                               : returned.size() == 1 ? "output"
                                                      : fmt::format("output_{}", i);
      builder_.add_output(port_of(name, *returned[i], module.at("graph")), aliases_.read(value));
    }
  }

  GraphBuilder builder_;
  Aliases aliases_{builder_};
  const Json program_;
  Pt2Tensors tensors_;
  std::map<std::string, Id> tied_;
  /// In a block with no gradients, the count of the tensors that were there before it.
  size_t frozen_ = 0;
};

}  // namespace

OpGraph read_pt2(const std::filesystem::path& path) try {
  const detail::Archive archive(path);
  std::vector<std::filesystem::path> graphs;
  bool is_old = false;
  for (const std::filesystem::path member : archive.names()) {
    if (member.parent_path().filename() == "models" && member.extension() == ".json")
      graphs.push_back(member);
    is_old |= member.filename() == "serialized_exported_program.json";
  }
  GNN_CHECK(!is_old, path.string(), "{}", kSavedTooEarly);
  GNN_CHECK(!graphs.empty(), path.string(),
            "holds no graph. A file of torch.save or torch.jit.save has none that gnn reads; write "
            "torch.export.save(torch.export.export(model, inputs), \"model.pt2\")");
  GNN_CHECK(graphs.size() == 1, path.string(), "holds {} models; save one alone", graphs.size());
  const std::string folder = graphs[0].parent_path().parent_path().string();
  const std::string order = folder + "/byteorder";
  GNN_CHECK(!archive.has(order) || archive.open(order)->read(3) == "lit", path.string(),
            "is from a big-endian machine");
  return Pt2Reader(archive, folder.empty() ? "" : folder + '/', graphs[0].stem()).read();
} catch (const Json::exception& error) {
  detail::fail(path.string(), "has a damaged graph: {}", detail::cause_of(error));
}

}  // namespace gnn::importer
