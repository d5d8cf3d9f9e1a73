#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace gnn::detail {

/// Numbers ids or categories in the order in which they first come. Spellings with one normal form
/// are one name, which keeps the first of them.
class NamesInFile {
 public:
  /// Most files' ids are small plain numbers, which a table of up to 64 MB finds with no hashing.
  explicit NamesInFile(bool are_ids = false) : small_limit_(are_ids ? 1U << 24 : 0) {}

  int64_t number_of(std::string_view name);
  /// -1 if it has not come. It also finds "3" for "3.0".
  int64_t find(std::string_view name) const;
  int64_t size() const { return std::ssize(names_); }
  const std::vector<std::string>& names() const { return names_; }

  // After these, only size() and names() work.

  /// If all names are whole numbers, puts them in order and writes them plainly, so that "3.0" and
  /// "3" are one. "007" is a word. Returns the new number for each old one, or none if all stay.
  std::vector<int64_t> settle(bool decimal_comma);
  std::vector<std::string> take_names() { return std::move(names_); }

  /// Notes two names that differ in letter case alone, which is often a slip.
  void note_twins(const std::string& file, std::vector<std::string>& notes) const;

 private:
  struct Slot {
    uint32_t hash = 0;
    int32_t number = -1;
  };

  /// -1 unless it is a plain number below the limit.
  int64_t small_value(std::string_view name) const;
  size_t slot_of(std::string_view name, uint32_t hash) const;
  int64_t find_spelling(std::string_view name) const;
  void add(std::string_view name);

  uint32_t small_limit_;
  std::vector<std::string> names_;
  std::vector<int32_t> small_numbers_;
  /// Open addressing, at most half full.
  std::vector<Slot> slots_ = std::vector<Slot>(16);
  size_t hashed_ = 0;
  std::unordered_map<std::string, int64_t> other_spellings_;
};

bool has_leading_zero(std::string_view name);

}  // namespace gnn::detail
