#pragma once

#include <string>
#include <unordered_map>
#include <vector>

namespace gnn::detail {

/// Numbers the ids of nodes, or the labels of classes, in the order in which they first come.
class NamesInFile {
 public:
  int64_t number_of(const std::string& name);
  int64_t size() const { return std::ssize(names_); }
  const std::vector<std::string>& names() const { return names_; }

  /// If all names are whole numbers, puts them in order and writes them plainly, so that "3.0" and
  /// "3" are one. "007" is a word. Returns the new number for each old one.
  std::vector<int64_t> settle(bool decimal_comma);
  /// Whether they are 0, 1, 2 and so on.
  bool are_own_numbers() const;
  /// Notes two names that differ in letter case alone, which is often a slip.
  void note_twins(const std::string& file, std::vector<std::string>& notes) const;

 private:
  std::vector<std::string> names_;
  std::unordered_map<std::string, int64_t> numbers_;
  /// Most files have small plain numbers, which a table finds with no hashing.
  std::vector<int32_t> small_numbers_;
};

}  // namespace gnn::detail
