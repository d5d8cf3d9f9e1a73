#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gnn::detail {

inline constexpr uint64_t kMaxPickleBytes = uint64_t{1} << 28;
inline constexpr uint32_t kMaxPickleObjects = uint32_t{1} << 23;

/// A Python class or function that a pickle may name.
struct PickleGlobal {
  std::string_view module;
  std::string_view name;
};

enum class PickleKind : uint8_t {
  None,
  Bool,
  Integer,
  BigInteger,  ///< of more than 64 bits; `text` has its bytes
  Float,
  Bytes,  ///< bytes, bytearray and Python 2's str
  Text,   ///< UTF-8
  Tuple,
  List,
  Set,
  Dict,
  Global,
  Persistent,  ///< stands for an object outside the pickle
  Call,        ///< what Python would get by calling a global; here only a record of the request
};

/// Objects refer to each other by their place in one table. So neither cycles nor deep nesting
/// make anything recurse, not even a destructor.
struct PickleObject {
  static constexpr uint32_t kNone = 0;  ///< the place of None

  PickleKind kind = PickleKind::None;
  uint32_t arguments = kNone;
  uint32_t state = kNone;
  uint32_t module = kNone;        ///< the Text that names the module of a Global, or of a Call's
  int64_t number = 0;             ///< a Float's bits, or the place of the List appended to a Call
  std::string_view text{};        ///< the content, or the global's name without its module
  std::vector<uint32_t> items{};  ///< a mapping's keys and values take turns
};

class Pickle;

/// A view of one object of a Pickle. Asking for what it is not throws an Error that names the file.
class PickleValue {
 public:
  PickleValue(const Pickle& pickle, uint32_t place) : pickle_(&pickle), place_(place) {}

  PickleKind kind() const { return object().kind; }
  /// Tells objects apart, as Python's `id` does. It is below Pickle::num_objects().
  uint32_t place() const { return place_; }
  bool is_call_of(std::string_view name) const;
  bool is_string() const { return kind() == PickleKind::Text || kind() == PickleKind::Bytes; }
  bool is_sequence() const;
  /// Such as "a list" or "a csr_matrix", for error messages.
  std::string description() const;
  const std::string& file() const;

  /// Of an Integer or a Bool.
  int64_t integer() const;
  double real() const;
  /// Of Text or Bytes, since Python 2 does not tell them apart.
  std::string_view string() const;

  /// Of a Tuple, a List or a Set.
  size_t size() const;
  PickleValue operator[](size_t index) const;

  /// Of a Dict, or of a Call that was given items, as a defaultdict is. In the file's order.
  size_t num_entries() const;
  PickleValue key(size_t entry) const;
  PickleValue value(size_t entry) const;
  /// These search all entries.
  std::optional<PickleValue> find(std::string_view name) const;
  PickleValue at(std::string_view name) const;

  /// Of a Call. The state is what `__setstate__` would get, or None.
  PickleValue arguments() const;
  PickleValue state() const;
  /// Of a Call: the List of what was appended to it, as to a deque, or None.
  PickleValue appended() const;

  /// Of a Global, or of the one that a Call calls. Both are empty for a Call of anything else.
  PickleGlobal global() const;
  PickleValue persistent_id() const;

  /// Throws unless `holds`, saying that `wanted` should stand where this object does.
  void expect(bool holds, std::string_view wanted) const;

 private:
  const PickleObject& object() const;

  const Pickle* pickle_;
  uint32_t place_;
};

/// A pickle of protocol 2 to 5, read as plain data: nothing is imported or called. Time and memory
/// are linear in its size. Objects can be shared or cyclic, so whoever walks them bounds the walk.
class Pickle {
 public:
  /// `bytes` must outlive this object. `file` opens error messages. A global that is not in
  /// `allowed` is refused by name, and with std::nullopt none is. The pickle starts at `offset`.
  Pickle(std::string_view bytes, std::string file,
         std::optional<std::span<const PickleGlobal>> allowed, size_t offset = 0);
  Pickle(const Pickle&) = delete;
  Pickle& operator=(const Pickle&) = delete;

  PickleValue root() const { return {*this, root_}; }
  uint32_t num_objects() const { return objects_.size(); }
  /// Its length. Other bytes may follow it.
  size_t num_bytes() const { return num_bytes_; }

 private:
  friend class PickleValue;

  std::string file_;
  std::vector<PickleObject> objects_;
  uint32_t root_ = PickleObject::kNone;
  size_t num_bytes_ = 0;
};

}  // namespace gnn::detail
