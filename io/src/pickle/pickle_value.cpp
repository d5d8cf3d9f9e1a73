#include <bit>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"
#include "io/internal/pickle.h"

namespace gnn::detail {

const PickleObject& PickleValue::object() const { return pickle_->objects_[place_]; }

const std::string& PickleValue::file() const { return pickle_->file_; }

bool PickleValue::is_call_of(std::string_view name) const {
  return kind() == PickleKind::Call && object().text == name;
}

bool PickleValue::is_sequence() const {
  return kind() == PickleKind::Tuple || kind() == PickleKind::List || kind() == PickleKind::Set;
}

std::string PickleValue::description() const {
  switch (kind()) {
    case PickleKind::None: return "None";
    case PickleKind::Bool: return "a bool";
    case PickleKind::Integer: return "an integer";
    case PickleKind::BigInteger: return "an integer of more than 64 bits";
    case PickleKind::Float: return "a float";
    case PickleKind::Bytes: return "bytes";
    case PickleKind::Text: return "a string";
    case PickleKind::Tuple: return "a tuple";
    case PickleKind::List: return "a list";
    case PickleKind::Set: return "a set";
    case PickleKind::Dict: return "a dict";
    case PickleKind::Global: return fmt::format("the name {}", excerpt(object().text));
    case PickleKind::Persistent: return "a persistent id";
    case PickleKind::Call: break;
  }
  return fmt::format("an object made by {}", excerpt(object().text));
}

void PickleValue::expect(bool holds, std::string_view wanted) const {
  GNN_CHECK(holds, file(), "expected {}, found {}", wanted, description());
}

int64_t PickleValue::integer() const {
  expect(kind() == PickleKind::Integer || kind() == PickleKind::Bool, "an integer");
  return object().number;
}

double PickleValue::real() const {
  expect(kind() == PickleKind::Float, "a float");
  return std::bit_cast<double>(object().number);
}

std::string_view PickleValue::string() const {
  expect(is_string(), "a string");
  return object().text;
}

size_t PickleValue::size() const {
  expect(is_sequence(), "a list or a tuple");
  return object().items.size();
}

PickleValue PickleValue::operator[](size_t index) const {
  GNN_CHECK(index < size(), file(), "expected at least {} items, found {} of {}", index + 1,
            description(), size());
  return {*pickle_, object().items[index]};
}

size_t PickleValue::num_entries() const {
  expect(kind() == PickleKind::Dict || kind() == PickleKind::Call, "a dict");
  return object().items.size() / 2;
}

PickleValue PickleValue::key(size_t entry) const {
  return {*pickle_, object().items.at(2 * entry)};
}

PickleValue PickleValue::value(size_t entry) const {
  return {*pickle_, object().items.at(2 * entry + 1)};
}

std::optional<PickleValue> PickleValue::find(std::string_view name) const {
  // Backwards, since the last of equal keys wins in Python.
  for (size_t entry = num_entries(); entry-- > 0;) {
    if (key(entry).is_string() && key(entry).string() == name) return value(entry);
  }
  return std::nullopt;
}

PickleValue PickleValue::at(std::string_view name) const {
  if (const std::optional<PickleValue> found = find(name)) return *found;
  fail(file(), "a dict lacks the key '{}'", name);
}

PickleValue PickleValue::arguments() const {
  expect(kind() == PickleKind::Call, "an instance of a class");
  return {*pickle_, object().arguments};
}

PickleValue PickleValue::state() const {
  expect(kind() == PickleKind::Call, "an instance of a class");
  return {*pickle_, object().state};
}

PickleValue PickleValue::appended() const {
  expect(kind() == PickleKind::Call, "an instance of a class");
  return {*pickle_, static_cast<uint32_t>(object().number)};
}

PickleGlobal PickleValue::global() const {
  expect(kind() == PickleKind::Global || kind() == PickleKind::Call, "a class");
  return {pickle_->objects_[object().module].text, object().text};
}

PickleValue PickleValue::persistent_id() const {
  expect(kind() == PickleKind::Persistent, "a persistent id");
  return {*pickle_, object().arguments};
}

}  // namespace gnn::detail
