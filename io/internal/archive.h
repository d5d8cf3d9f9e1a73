#pragma once

#include <map>
#include <vector>

#include "io/internal/input.h"

struct zip;

namespace gnn::detail {

inline constexpr size_t kMaxArchiveFiles = 200'000;

/// The files of a zip, or of a folder and three levels below it. Nothing is unpacked to the disk.
/// Hidden files, and those that macOS adds to a zip, are left out.
class Archive {
 public:
  explicit Archive(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  /// Paths inside it, with '/' between their parts, sorted.
  std::vector<std::string> names() const;
  bool has(const std::string& name) const { return places_.contains(name); }
  InputPtr open(const std::string& name) const;

 private:
  void list_folder();
  void list_zip();
  void add(const std::string& name, uint64_t place);

  std::filesystem::path path_;
  std::shared_ptr<zip> zip_;
  std::map<std::string, uint64_t> places_;
};

}  // namespace gnn::detail
