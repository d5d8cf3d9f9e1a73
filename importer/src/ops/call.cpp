#include "importer/src/ops/call.h"

#include "gnn/internal/base/check.h"

namespace gnn {
namespace importer {

const Argument* Call::find(Key key) const {
  const std::vector<Argument>& all = step_.arguments;
  if (key.name.empty()) {
    if (key.position < 0 || key.position >= std::ssize(all)) return nullptr;
    // ONNX's attributes follow its inputs, and have no position.
    return opset_ > 0 && !all[key.position].name.empty() ? nullptr : &all[key.position];
  }
  const auto found = std::ranges::find(all, key.name, &Argument::name);
  return found != all.end() ? &*found : nullptr;
}

bool Call::has(Key key) const {
  const Argument* argument = find(key);
  return argument != nullptr && (argument->is_list || argument->values != std::vector{kNone});
}

const Argument& Call::required(Key key) const {
  GNN_CHECK(has(key), "an argument", "{} is missing",
            key.name.empty() ? fmt::format("number {}", key.position) : std::string(key.name));
  return *find(key);
}

Value Call::operator[](Key key) const {
  const Argument& argument = required(key);
  GNN_CHECK(!argument.is_list && argument.values.size() == 1, "an argument",
            "must be a tensor or a number");
  return value_of(argument.values[0]);
}

Value Call::optional(Key key) const { return has(key) ? (*this)[key] : Value(); }

Values Call::list(Key key) const {
  Values all;
  for (const Id id : required(key).values) all.push_back(value_of(id));
  return all;
}

Values Call::inputs() const {
  Values all;
  for (int i = 0; find(i) != nullptr; ++i) all.push_back((*this)[i]);
  return all;
}

double Call::number(Key key, std::optional<double> otherwise) const {
  return otherwise && !has(key) ? *otherwise : (*this)[key].number().real();
}

int64_t Call::integer(Key key, std::optional<int64_t> otherwise) const {
  return otherwise && !has(key) ? *otherwise : (*this)[key].integer();
}

std::vector<int64_t> Call::integers(Key key) const {
  if (!has(key)) return {};
  if (!find(key)->is_list) return (*this)[key].integers();
  std::vector<int64_t> all;
  for (const Value& item : list(key)) all.push_back(item.integer());
  return all;
}

std::string Call::text(Key key, std::string_view otherwise) const {
  return has(key) ? find(key)->text : std::string(otherwise);
}

DType Call::dtype(Key key, std::optional<DType> otherwise) const {
  if (otherwise && !has(key)) return *otherwise;
  const std::optional<DType> named = dtype_named(required(key).text);
  if (!named) detail::fail("an argument", "must name a type");
  return Run::current().type_for(*named);
}

Value value_of_constant(const Tensor& tensor, bool is_number) {
  const DType dtype = is_number ? tensor.dtype() : Run::current().type_for(tensor.dtype());
  if (tensor.numel() != 1) return tensor.to(dtype);
  Value one = Value::filled(tensor.shape(), Value(tensor).number(), dtype);
  one.node().is_python_number = is_number;
  return one;
}

std::optional<DType> dtype_named(std::string_view name) {
  const auto* row = std::ranges::find(detail::kDTypes, name, &detail::DTypeRow::name);
  return row != std::end(detail::kDTypes) ? std::optional(row->dtype) : std::nullopt;
}

}  // namespace importer

bool OpArguments::has(Key key) const { return call_.has(key); }
Tensor OpArguments::tensor(Key key) const { return call_[key].tensor(); }
double OpArguments::number(Key key) const { return call_.number(key); }
int64_t OpArguments::integer(Key key) const { return call_.integer(key); }

std::vector<Tensor> OpArguments::tensors(Key key) const {
  std::vector<Tensor> all;
  for (const importer::Value& item : call_.list(key))
    all.push_back(item.defined() ? item.tensor() : Tensor());
  return all;
}

std::vector<int64_t> OpArguments::integers(Key key) const {
  call_.list(key);
  return call_.integers(key);
}

std::string OpArguments::text(Key key) const {
  GNN_CHECK(call_.list(key).empty(), "an argument", "must be a text");
  return call_.text(key);
}

}  // namespace gnn
