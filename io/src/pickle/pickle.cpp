// The pickle stack machine. Python's `pickletools` module documents the opcodes.

#include "io/internal/pickle.h"

#include <algorithm>
#include <charconv>
#include <utility>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"

namespace gnn::detail {
namespace {

enum class Opcode : uint8_t {
  Mark = '(',
  EmptyTuple = ')',
  Stop = '.',
  Pop = '0',
  PopMark = '1',
  BinBytes = 'B',
  ShortBinBytes = 'C',
  BinFloat = 'G',
  Int = 'I',
  BinInt = 'J',
  BinInt1 = 'K',
  BinInt2 = 'M',
  None = 'N',
  BinPersId = 'Q',
  Reduce = 'R',
  BinString = 'T',
  ShortBinString = 'U',
  BinUnicode = 'X',
  EmptyList = ']',
  Append = 'a',
  Build = 'b',
  Global = 'c',
  Appends = 'e',
  BinGet = 'h',
  LongBinGet = 'j',
  Obj = 'o',
  BinPut = 'q',
  LongBinPut = 'r',
  SetItem = 's',
  Tuple = 't',
  SetItems = 'u',
  EmptyDict = '}',
  Proto = 0x80,
  NewObj = 0x81,
  Tuple1 = 0x85,
  Tuple2 = 0x86,
  Tuple3 = 0x87,
  NewTrue = 0x88,
  NewFalse = 0x89,
  Long1 = 0x8a,
  Long4 = 0x8b,
  ShortBinUnicode = 0x8c,
  BinUnicode8 = 0x8d,
  BinBytes8 = 0x8e,
  EmptySet = 0x8f,
  AddItems = 0x90,
  FrozenSet = 0x91,
  NewObjEx = 0x92,
  StackGlobal = 0x93,
  Memoize = 0x94,
  Frame = 0x95,
  ByteArray8 = 0x96,
};

class Machine {
 public:
  Machine(std::string_view bytes, std::string_view file,
          std::optional<std::span<const PickleGlobal>> allowed, std::vector<PickleObject>& objects,
          size_t offset)
      : bytes_(bytes),
        file_(file),
        allowed_(allowed),
        objects_(objects),
        offset_(offset),
        opcode_offset_(offset) {}

  size_t offset() const { return offset_; }

  /// Fills the table of objects, and returns the place of the outermost.
  uint32_t run() {
    read_header();
    objects_.emplace_back();  // None
    while (true) {
      opcode_offset_ = offset_;
      const auto opcode = static_cast<Opcode>(read_unsigned(1));
      if (opcode == Opcode::Stop) break;
      execute(opcode);
      GNN_CHECK(stack_.size() + marks_.size() <= kMaxPickleObjects, file_,
                "holds more than the limit of {} objects", kMaxPickleObjects);
    }
    require(stack_.size() == 1 && marks_.empty(), "it stops with an object unfinished");
    return stack_.back();
  }

 private:
  static constexpr uint32_t kUnset = UINT32_MAX;

  void read_header() {
    GNN_CHECK(bytes_.size() <= kMaxPickleBytes, file_, "has {} bytes, and the limit is {}",
              bytes_.size(), kMaxPickleBytes);
    GNN_CHECK(static_cast<Opcode>(read_unsigned(1)) == Opcode::Proto, file_,
              "is not a pickle of protocol 2 to 5: it starts with {}",
              excerpt(bytes_.substr(opcode_offset_)));
    const uint64_t protocol = read_unsigned(1);
    GNN_CHECK(protocol >= 2 && protocol <= 5, file_,
              "uses pickle protocol {}; only 2 to 5 can be read", protocol);
  }

  void execute(Opcode opcode) {
    switch (opcode) {
      case Opcode::Frame: return require_bytes(read_unsigned(8));
      case Opcode::Mark: return marks_.push_back(stack_.size());
      case Opcode::Pop: return stack_.resize(last(1));
      case Opcode::PopMark: return stack_.resize(pop_mark());

      case Opcode::None: return stack_.push_back(PickleObject::kNone);
      case Opcode::NewFalse: return push({.kind = PickleKind::Bool, .number = 0});
      case Opcode::NewTrue: return push({.kind = PickleKind::Bool, .number = 1});
      case Opcode::BinInt1: return push_integer(read_unsigned(1));
      case Opcode::BinInt2: return push_integer(read_unsigned(2));
      case Opcode::BinInt: return push_integer(read_signed(4));
      case Opcode::Long1: return push_long(read_unsigned(1));
      case Opcode::Long4: return push_long(read_unsigned(4));
      case Opcode::Int: return push_integer(read_decimal_line());  // Python 2, beyond 32 bits
      case Opcode::BinFloat: return push_float();

      case Opcode::ShortBinString:
      case Opcode::ShortBinBytes: return push_string(PickleKind::Bytes, 1);
      case Opcode::BinString:
      case Opcode::BinBytes: return push_string(PickleKind::Bytes, 4);
      case Opcode::BinBytes8:
      case Opcode::ByteArray8: return push_string(PickleKind::Bytes, 8);
      case Opcode::ShortBinUnicode: return push_string(PickleKind::Text, 1);
      case Opcode::BinUnicode: return push_string(PickleKind::Text, 4);
      case Opcode::BinUnicode8: return push_string(PickleKind::Text, 8);

      case Opcode::EmptyTuple: return push_tuple(last(0));
      case Opcode::Tuple1: return push_tuple(last(1));
      case Opcode::Tuple2: return push_tuple(last(2));
      case Opcode::Tuple3: return push_tuple(last(3));
      case Opcode::Tuple: return push_tuple(pop_mark());
      case Opcode::EmptyList: return push({.kind = PickleKind::List});
      case Opcode::Append: return append(last(1));
      case Opcode::Appends: return append(pop_mark());
      case Opcode::EmptyDict: return push({.kind = PickleKind::Dict});
      case Opcode::SetItem: return set_items(last(2));
      case Opcode::SetItems: return set_items(pop_mark());
      case Opcode::EmptySet: return push({.kind = PickleKind::Set});
      case Opcode::AddItems: return append(pop_mark());
      case Opcode::FrozenSet: return push({.kind = PickleKind::Set, .items = pop_from(pop_mark())});

      case Opcode::BinPut: return remember(read_unsigned(1));
      case Opcode::LongBinPut: return remember(read_unsigned(4));
      case Opcode::Memoize: return remember(memo_.size());
      case Opcode::BinGet: return recall(read_unsigned(1));
      case Opcode::LongBinGet: return recall(read_unsigned(4));

      case Opcode::Global: {
        const uint32_t module = add({.kind = PickleKind::Text, .text = read_line()});
        return push_global(module, read_line());
      }
      case Opcode::StackGlobal: {
        const std::string_view name = objects_[pop_text()].text;
        return push_global(pop_text(), name);
      }
      case Opcode::Reduce:
      case Opcode::NewObj: return push_call();
      case Opcode::NewObjEx: pop(); return push_call();  // without its keyword arguments
      case Opcode::Obj: return push_old_style_instance();
      case Opcode::Build: return set_state();
      case Opcode::BinPersId: return push({.kind = PickleKind::Persistent, .arguments = pop()});

      default:
        fail(file_, "is damaged, or holds a type that cannot be read: opcode {:#04x} at byte {}",
             static_cast<unsigned>(opcode), opcode_offset_);
    }
  }

  void require(bool holds, std::string_view problem) const {
    GNN_CHECK(holds, file_, "is damaged at byte {}: {}", opcode_offset_, problem);
  }

  void require_bytes(uint64_t count) const {
    if (count <= bytes_.size() - offset_) return;
    GNN_CHECK(bytes_.size() < kMaxPickleBytes, file_, "holds a pickle past the limit of {} bytes",
              kMaxPickleBytes);
    fail(file_, "is cut off or damaged: it ends after {} bytes, inside the item at byte {}",
         bytes_.size(), opcode_offset_);
  }

  std::string_view read(uint64_t count) {
    require_bytes(count);
    return bytes_.substr(std::exchange(offset_, offset_ + count), count);
  }

  std::string_view read_line() {
    const size_t end = std::min(bytes_.find('\n', offset_), bytes_.size());
    const std::string_view line = read(end - offset_);
    read(1);
    return line;
  }

  uint64_t read_unsigned(size_t width) {
    const std::string_view little_endian = read(width);
    uint64_t value = 0;
    for (size_t i = width; i-- > 0;) value = value << 8 | static_cast<uint8_t>(little_endian[i]);
    return value;
  }

  int64_t read_signed(size_t width) {
    if (width == 0) return 0;
    const size_t spare_bits = 64 - 8 * width;
    return static_cast<int64_t>(read_unsigned(width) << spare_bits) >> spare_bits;
  }

  int64_t read_decimal_line() {
    const std::string_view line = read_line();
    int64_t value = 0;
    const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), value);
    require(error == std::errc() && end == line.data() + line.size(), "an integer is malformed");
    return value;
  }

  /// Where the top `count` objects start on the stack. They must lie above the newest mark.
  size_t last(size_t count) const {
    const size_t floor = marks_.empty() ? 0 : marks_.back();
    require(stack_.size() - floor >= count, "an opcode lacks its operands");
    return stack_.size() - count;
  }

  size_t pop_mark() {
    require(!marks_.empty(), "a sequence ends that never began");
    const size_t start = marks_.back();
    marks_.pop_back();
    return start;
  }

  uint32_t top() const { return stack_[last(1)]; }

  uint32_t pop() {
    const uint32_t place = top();
    stack_.pop_back();
    return place;
  }

  std::vector<uint32_t> pop_from(size_t start) {
    std::vector<uint32_t> places(stack_.begin() + start, stack_.end());
    stack_.resize(start);
    return places;
  }

  uint32_t pop_text() {
    require(objects_[top()].kind == PickleKind::Text, "the name of a global is not a string");
    return pop();
  }

  uint32_t add(PickleObject object) {
    GNN_CHECK(objects_.size() < kMaxPickleObjects, file_, "holds more than the limit of {} objects",
              kMaxPickleObjects);
    objects_.push_back(std::move(object));
    return objects_.size() - 1;
  }

  void push(PickleObject object) { stack_.push_back(add(std::move(object))); }

  void push_integer(int64_t value) { push({.kind = PickleKind::Integer, .number = value}); }

  void push_long(uint64_t width) {
    if (width <= 8) return push_integer(read_signed(width));
    push({.kind = PickleKind::BigInteger, .text = read(width)});
  }

  void push_float() {
    const auto bits = static_cast<int64_t>(__builtin_bswap64(read_unsigned(8)));  // big-endian
    push({.kind = PickleKind::Float, .number = bits});
  }

  void push_string(PickleKind kind, size_t length_width) {
    push({.kind = kind, .text = read(read_unsigned(length_width))});
  }

  void push_tuple(size_t start) { push({.kind = PickleKind::Tuple, .items = pop_from(start)}); }

  void push_global(uint32_t module_place, std::string_view name) {
    const std::string_view module = objects_[module_place].text;
    const auto is_this = [&](const PickleGlobal& global) {
      return global.module == module && global.name == name;
    };
    GNN_CHECK(!allowed_ || std::ranges::any_of(*allowed_, is_this), file_,
              "refers to {}, which is not among the types such a file may hold",
              excerpt(fmt::format("{}.{}", module, name)));
    push({.kind = PickleKind::Global, .module = module_place, .text = name});
  }

  // Before 1.6, PyTorch gave a Module's class the id ("module", class, file, source code).
  const PickleObject& callee_at(uint32_t place) const {
    const PickleObject& object = objects_[place];
    const std::vector<uint32_t>& id = objects_[object.arguments].items;
    return object.kind == PickleKind::Persistent && id.size() > 1 ? objects_[id[1]] : object;
  }

  void push_call() {
    const uint32_t arguments = pop();
    const PickleObject& callee = callee_at(pop());
    require(callee.kind == PickleKind::Global || callee.kind == PickleKind::Call,
            "it calls something that is no class or function");
    require(objects_[arguments].kind == PickleKind::Tuple, "a call's arguments are not a tuple");
    // What a call gave, such as a class method from getattr, has no name.
    if (callee.kind == PickleKind::Call) {
      return push({.kind = PickleKind::Call, .arguments = arguments});
    }
    push({.kind = PickleKind::Call,
          .arguments = arguments,
          .module = callee.module,
          .text = callee.text});
  }

  // Python 2 puts the class and its arguments after one mark.
  void push_old_style_instance() {
    const size_t start = pop_mark();
    require(start < stack_.size(), "an instance has no class");
    push_tuple(start + 1);
    push_call();
  }

  void append(size_t start) {
    const std::vector<uint32_t> items = pop_from(start);
    uint32_t place = top();
    if (objects_[place].kind == PickleKind::Call) {
      if (objects_[place].number == PickleObject::kNone) {
        const uint32_t appended = add({.kind = PickleKind::List});
        objects_[place].number = appended;
      }
      place = objects_[place].number;
    }
    PickleObject& list = objects_[place];
    require(list.kind == PickleKind::List || list.kind == PickleKind::Set,
            "it appends to something that is no list");
    list.items.insert(list.items.end(), items.begin(), items.end());
  }

  void set_items(size_t start) {
    const std::vector<uint32_t> items = pop_from(start);
    require(items.size() % 2 == 0, "a key has no value");
    PickleObject& mapping = objects_[top()];
    require(mapping.kind == PickleKind::Dict || mapping.kind == PickleKind::Call,
            "it sets a key in something that is no dict");
    mapping.items.insert(mapping.items.end(), items.begin(), items.end());
  }

  void set_state() {
    const uint32_t state = pop();
    PickleObject& instance = objects_[top()];
    require(instance.kind == PickleKind::Call, "it sets the state of something that has none");
    instance.state = state;
  }

  void remember(uint64_t slot) {
    // Python numbers the slots in order, and each takes at least a byte of the file.
    require(slot < offset_, "a memo slot is out of range");
    if (slot >= memo_.size()) memo_.resize(slot + 1, kUnset);
    memo_[slot] = top();
  }

  void recall(uint64_t slot) {
    require(slot < memo_.size() && memo_[slot] != kUnset, "it refers to an object never stored");
    stack_.push_back(memo_[slot]);
  }

  std::string_view bytes_;
  std::string_view file_;
  std::optional<std::span<const PickleGlobal>> allowed_;
  std::vector<PickleObject>& objects_;
  size_t offset_;
  size_t opcode_offset_;
  std::vector<uint32_t> stack_;
  std::vector<uint32_t> marks_;
  std::vector<uint32_t> memo_;
};

}  // namespace

Pickle::Pickle(std::string_view bytes, std::string file,
               std::optional<std::span<const PickleGlobal>> allowed, size_t offset)
    : file_(std::move(file)) {
  Machine machine(bytes, file_, allowed, objects_, offset);
  root_ = machine.run();
  num_bytes_ = machine.offset() - offset;
}

}  // namespace gnn::detail
