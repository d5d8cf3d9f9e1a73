#include <fmt/format.h>
#include <gnn/datasets/xyz.h>

#include <cmath>
#include <map>
#include <set>

#include "datasets/src/xyz/comment_line.h"
#include "datasets/src/xyz/stress.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "gnn/internal/indexing/groups.h"
#include "io/internal/file.h"
#include "io/internal/table/fields.h"
#include "io/internal/table/lines.h"

namespace gnn {

using namespace detail;

namespace {

using Words = std::vector<std::string_view>;

constexpr int64_t kMaxXyzFields = 1 << 20;
constexpr std::string_view kPlainProperties = "species:S:1:pos:R:3";

std::optional<int64_t> parse_flag(std::string_view word) {
  if (word == "T" || word == "True" || word == "true" || word == "TRUE") return 1;
  if (word == "F" || word == "False" || word == "false" || word == "FALSE") return 0;
  return std::nullopt;
}

std::optional<int64_t> parse_digits(std::string_view word) {
  const bool has_only_digits = word.find_first_not_of("+-0123456789") == word.npos;
  return has_only_digits ? parse_integer(word) : std::nullopt;
}

/// Undefined unless each word is of this kind.
template <class T>
Tensor parse_all(const Words& words, std::optional<T> (*parse)(std::string_view)) {
  std::vector<T> values;
  for (const std::string_view word : words) {
    const std::optional<T> value = parse(word);
    if (!value) return {};
    values.push_back(*value);
  }
  return values.empty() ? Tensor() : tensor(values);
}

Tensor parse_reals(const Words& words) {
  return parse_all<double>(words, [](std::string_view word) { return parse_number(word); });
}

bool has_finite_numbers(const Tensor& reals, int64_t count) {
  return reals.defined() && reals.numel() == count &&
         std::ranges::all_of(reals.to_vector<double>(), [](double x) { return std::isfinite(x); });
}

/// Integers, or else reals, or else flags; undefined for other text.
Tensor parse_values(const Words& words) {
  if (Tensor integers = parse_all(words, parse_digits); integers.defined()) return integers;
  if (Tensor reals = parse_reals(words); reals.defined()) return reals;
  const Tensor flags = parse_all(words, parse_flag);
  return flags.defined() ? flags.to(DType::Bool) : flags;
}

bool is_free_attribute(Owner owner, std::string_view name) {
  const auto is_plain = [](unsigned char c) {
    return c < 128 && (std::isalnum(c) != 0 || c == '_');
  };
  return !name.empty() && std::ranges::all_of(name, is_plain) && name != "x" &&
         name != "edge_index" && name != (owner == Owner::Node ? "z" : "cell");
}

/// A key that needs a value and has none, as in "SCF energy (au) = -76.4".
bool is_word_of_a_sentence(const std::pair<std::string, std::string>& pair) {
  const std::string key = lower_case(pair.first);
  return pair.second == "T" &&
         (key == "energy" || key == "lattice" || key == "properties" || is_xyz_matrix(key));
}

/// A column of Properties, with the cells read so far.
struct Property : XyzColumn {
  enum class Role { Species, Numbers, Positions, Attribute, Text };

  Role role = Role::Text;
  std::vector<double> reals = {};
  std::vector<int64_t> integers = {};

  Tensor values(int64_t atoms) const {
    const Shape shape = width == 1 ? Shape{atoms} : Shape{atoms, width};
    if (type == 'R') return tensor(reals, shape);
    return tensor(integers, shape).to(type == 'L' ? DType::Bool : DType::Int64);
  }
};

class XyzReader {
 public:
  explicit XyzReader(InputPtr file)
      : arrays_left_((1 << 18) + static_cast<int64_t>(file->stored_bytes() / 2)),
        lines_(gunzip_by_name(std::move(file))) {}

  std::vector<XyzFrame> read() {
    while (lines_.next(line_)) {
      split_words(line_, words_);
      if (words_.empty()) continue;
      if (!frames_.empty() && words_[0].starts_with("VEC")) {
        read_cell_vector();
      } else {
        read_frame();
      }
    }
    GNN_CHECK(!frames_.empty(), lines_.file(), "has no frame");
    return std::move(frames_);
  }

 private:
  using Role = Property::Role;

  template <class... Args>
  [[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) const {
    fail(lines_.file(), "frame {}, line {}: {}", frames_.size(), lines_.number(),
         fmt::format(format, std::forward<Args>(args)...));
  }

  Data& data() { return frames_.back().data; }

  /// An array takes far more memory than the few bytes that can ask for one.
  void count_arrays(size_t count) {
    arrays_left_ -= static_cast<int64_t>(count);
    if (arrays_left_ < 0) {
      refuse(
          "the keys and columns of all frames are past the limit of 2^18, plus one for every two "
          "bytes of the file");
    }
  }

  void read_frame() {
    frames_.emplace_back();
    const int64_t atoms = words_.size() == 1 ? parse_digits(words_[0]).value_or(-1) : -1;
    if (atoms < 0) {
      refuse("a frame starts with its number of atoms, got {}{}", excerpt(line_),
             frames_.size() > 1 ? "; is the count of the frame before too low?" : "");
    }
    if (atoms > kMaxIndex) refuse("{} atoms are past the limit of 2^31 - 1", atoms);
    if (!lines_.next(line_)) refuse("the file ends before the comment line");
    read_comment();
    for (int64_t atom = 0; atom < atoms; ++atom) {
      if (!lines_.next(line_)) refuse("the file ends after {} of the {} atoms", atom, atoms);
      read_atom(atom, atoms);
    }
    for (Property& property : properties_) store(property, atoms);
  }

  void read_comment() {
    CommentLine comment = parse_comment_line(line_);
    const std::string lowered = lower_case(line_);
    const bool is_extended =
        lowered.find("properties=") != lowered.npos || lowered.find("lattice=") != lowered.npos;
    if (comment.left_open && is_extended) refuse("a {} is not closed", *comment.left_open);
    if (comment.left_open || line_.find('=') == line_.npos ||
        (!is_extended && std::ranges::any_of(comment.pairs, is_word_of_a_sentence))) {
      comment.pairs.clear();
      const std::string_view text = trimmed(line_);
      if (!text.empty()) frames_.back().info.emplace_back("comment", text);
    }
    if (comment.pairs.size() > kMaxCommentKeys) {
      refuse("the comment line is past the limit of {} keys", kMaxCommentKeys);
    }

    // Of a key that is given twice, the last counts.
    std::map<std::string, const std::string*> values;
    for (const auto& [key, value] : comment.pairs) {
      const std::string name = lower_case(key);
      values[name == "properties" || name == "lattice" || name == "pbc" ? name : key] = &value;
    }
    const auto take = [&](const std::string& key) {
      const auto found = values.extract(key);
      return found.empty() ? nullptr : found.mapped();
    };
    const std::string* properties = take("properties");
    has_properties_ = properties != nullptr;
    read_properties(has_properties_ ? *properties : kPlainProperties);
    count_arrays(2 + values.size() + properties_.size());
    const std::string* lattice = take("lattice");
    read_cell(lattice, take("pbc"));
    for (const auto& [key, value] : values) read_value(key, *value);
  }

  void read_cell(const std::string* lattice, const std::string* pbc) {
    Tensor cell = tensor(std::vector<double>(9));
    if (lattice != nullptr) {
      split_words(*lattice, words_, true);
      cell = parse_reals(words_);
      if (!has_finite_numbers(cell, 9)) {
        refuse("Lattice needs 9 finite numbers, got {}", excerpt(*lattice));
      }
    }
    std::vector<int64_t> flags(3, lattice != nullptr ? 1 : 0);
    if (pbc != nullptr) split_words(*pbc, words_, true);
    for (size_t axis = 0; pbc != nullptr && axis < 3; ++axis) {
      const bool fits = words_.size() == 1 || words_.size() == 3;
      const std::string_view word = fits ? words_[axis % words_.size()] : "";
      flags[axis] = word == "1" ? 1 : word == "0" ? 0 : parse_flag(word).value_or(-1);
      if (flags[axis] < 0) refuse("pbc needs three of T and F, got {}", excerpt(*pbc));
    }
    data().graph("cell") = cell.reshape({1, 3, 3});
    data().graph("pbc") = tensor(flags, {1, 3}).to(DType::Bool);
  }

  void read_value(const std::string& key, const std::string& text) {
    split_words(text, words_, true);
    const bool is_energy = key == "energy" || key == "free_energy";
    const bool may_be_attribute =
        is_free_attribute(Owner::Graph, key) && key != "comment" && lower_case(key) != "uid";
    const Tensor values = is_energy || is_xyz_matrix(key) ? parse_reals(words_)
                          : may_be_attribute              ? parse_values(words_)
                                                          : Tensor();
    if (key == "energy" && (!values.defined() || words_.size() != 1)) {
      refuse("energy needs one number, got {}", excerpt(text));
    }
    if (is_xyz_matrix(key)) {
      if (!values.defined() || (words_.size() != 9 && words_.size() != 6)) {
        refuse("{} needs 9 numbers, or Voigt's 6, got {}", key, excerpt(text));
      }
      data().graph(key) = transposed_matrix(values).unsqueeze(0);
    } else if (values.defined()) {
      data().graph(key) = words_.size() == 1 ? values : values.unsqueeze(0);
    } else {
      frames_.back().info.emplace_back(key, trimmed(text).empty() ? "" : text);
    }
  }

  void read_properties(std::string_view text) {
    properties_.clear();
    fields_ = 0;
    std::set<std::string_view> names;
    for (std::string_view rest = text; !rest.empty();) {
      const auto take = [&] {
        const std::string_view part = rest.substr(0, rest.find(':'));
        rest.remove_prefix(std::min(rest.size(), part.size() + 1));
        return part;
      };
      const std::string_view name = take(), type = take();
      const int64_t width = parse_digits(take()).value_or(0);
      split_words(name, words_);
      if (words_.size() != 1 || words_[0] != name || width < 1 ||
          (type != "R" && type != "I" && type != "S" && type != "L")) {
        refuse("Properties lists NAME:TYPE:COUNT, with R, I, S or L as the type, and fails at {}",
               excerpt(name));
      }
      if (width > kMaxXyzFields - fields_ || properties_.size() == kMaxCommentKeys) {
        refuse("Properties is past the limit of {} columns, with 2^20 fields in all",
               kMaxCommentKeys);
      }
      if (!names.insert(name).second) refuse("Properties lists {} twice", excerpt(name));
      fields_ += width;
      properties_.push_back({{std::string(name), type[0], width}});
      settle_role(properties_.back());
    }
    has_numbers_ = names.contains("Z");
    if (!names.contains("pos") || !(has_numbers_ || names.contains("species"))) {
      refuse("Properties needs pos, and species or Z, got {}", excerpt(text));
    }
  }

  void settle_role(Property& property) const {
    const auto expect = [&](Role role, char type, int64_t width) {
      // ASE gives the species of a frame with no atom as reals.
      if (type == 'S' || (type == 'R' && property.type == 'I')) property.type = type;
      if (property.type != type || property.width != width) {
        refuse("Properties must give {0} as {0}:{1}:{2}", property.name, type, width);
      }
      property.role = role;
    };
    if (property.name == "species") return expect(Role::Species, 'S', 1);
    if (property.name == "Z") return expect(Role::Numbers, 'I', 1);
    if (property.name == "pos") return expect(Role::Positions, 'R', 3);
    if (property.name == "forces") return expect(Role::Attribute, 'R', 3);
    if (property.type != 'S' && is_free_attribute(Owner::Node, property.name)) {
      property.role = Role::Attribute;
    }
  }

  void read_atom(int64_t atom, int64_t atoms) {
    split_words(line_, words_);
    // A plain file has no names for further fields.
    if (std::ssize(words_) < fields_ || (has_properties_ && std::ssize(words_) > fields_)) {
      refuse("atom {} of {} needs {} fields, and has {}: {}", atom + 1, atoms, fields_,
             words_.size(), excerpt(line_));
    }
    const std::string_view* word = words_.data();
    for (Property& property : properties_) {
      for (int64_t i = 0; i < property.width; ++i) read_field(property, *word++);
    }
  }

  void read_field(Property& property, std::string_view word) const {
    const auto checked = [&](const auto& value, std::string_view kind) {
      if (!value)
        refuse("{} in the column {} is no {}", excerpt(word), excerpt(property.name), kind);
      return *value;
    };
    if (property.role == Role::Text) property.cells.emplace_back(word);
    if (property.type == 'R') {
      const double value = checked(parse_number(word), "number");
      if (property.role == Role::Positions && !std::isfinite(value)) {
        refuse("the position {} is not finite", excerpt(word));
      }
      property.reals.push_back(value);
    } else if (property.type == 'I') {
      const int64_t value = checked(parse_integer(word), "integer");
      if (property.role == Role::Numbers && (value < 0 || value > kMaxAtomicNumber)) {
        refuse("no element has the atomic number {}", value);
      }
      property.integers.push_back(value);
    } else if (property.type == 'L') {
      property.integers.push_back(checked(parse_flag(word), "flag, T or F"));
    } else if (property.role == Role::Species && !has_numbers_) {
      property.integers.push_back(checked(atomic_number(word), "element's symbol"));
    }
  }

  void store(Property& property, int64_t atoms) {
    if (property.role == Role::Text) {
      frames_.back().columns.push_back(std::move(static_cast<XyzColumn&>(property)));
    } else if (property.role == Role::Positions || property.role == Role::Attribute) {
      data().node(property.name) = property.values(atoms);
    } else if (property.role == Role::Numbers || !has_numbers_) {
      data().node("z") = property.values(atoms);
    }
  }

  /// "VEC1 x y z" after the atoms gives a periodic axis, as ADF writes it.
  void read_cell_vector() {
    const int64_t axis = words_[0].size() == 4 ? words_[0][3] - '1' : -1;
    const Tensor vector = parse_reals({words_.begin() + 1, words_.end()});
    if (axis < 0 || axis > 2 || !has_finite_numbers(vector, 3)) {
      refuse("a cell vector is VEC1, VEC2 or VEC3 with three numbers, got {}", excerpt(line_));
    }
    data().graph("cell")[0][axis].copy_(vector);
    data().graph("pbc")[0][axis].fill_(1);
  }

  int64_t arrays_left_;
  Lines lines_;
  std::string line_;
  Words words_;
  std::vector<XyzFrame> frames_;

  // Of the frame that is being read.
  std::vector<Property> properties_;
  int64_t fields_ = 0;
  bool has_properties_ = false, has_numbers_ = false;
};

}  // namespace

bool is_xyz_path(const std::filesystem::path& path) {
  std::string name = lower_case(path.filename().string());
  if (name.ends_with(".gz")) name.resize(name.size() - 3);
  return name.ends_with(".xyz") || name.ends_with(".extxyz");
}

std::vector<XyzFrame> read_xyz(const std::filesystem::path& path) try {
  return XyzReader(open_file(path)).read();
} catch (const std::bad_alloc&) {
  throw_no_room_to_read(path);
}

}  // namespace gnn
