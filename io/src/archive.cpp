#include "io/internal/archive.h"

#include <zip.h>

#include <algorithm>

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"

namespace gnn::detail {
namespace {

namespace fs = std::filesystem;

class Member final : public Input {
 public:
  Member(std::string name, std::shared_ptr<zip> archive, const zip_stat_t& facts)
      : Input(std::move(name), facts.size, facts.comp_size),
        archive_(std::move(archive)),
        file_(zip_fopen_index(archive_.get(), facts.index, 0)) {
    GNN_CHECK(file_ != nullptr, this->name(), "cannot be read: {}", zip_strerror(archive_.get()));
  }
  ~Member() override { zip_fclose(file_); }

 private:
  size_t read_some(char* into, size_t count) override {
    const zip_int64_t done = zip_fread(file_, into, count);
    GNN_CHECK(done >= 0, name(), "is damaged: {}", zip_file_strerror(file_));
    return done;
  }

  std::shared_ptr<zip> archive_;
  zip_file_t* file_;
};

std::string zip_message(int code) {
  zip_error_t error;
  zip_error_init_with_code(&error, code);
  std::string message = zip_error_strerror(&error);
  zip_error_fini(&error);
  return message;
}

zip_stat_t facts_of(zip* archive, uint64_t place, const fs::path& path) {
  zip_stat_t facts;
  GNN_CHECK(zip_stat_index(archive, place, 0, &facts) == 0, path.string(), "is damaged: {}",
            zip_strerror(archive));
  return facts;
}

}  // namespace

Archive::Archive(fs::path path) : path_(std::move(path)) {
  fs::is_directory(path_) ? list_folder() : list_zip();
}

void Archive::add(const std::string& name, uint64_t place) {
  const fs::path file = fs::path(name).filename();
  if (file.empty() || file.string().starts_with('.') || name.starts_with("__MACOSX/")) return;
  GNN_CHECK(places_.emplace(name, place).second, path_.string(), "holds {} twice", excerpt(name));
  GNN_CHECK(places_.size() <= kMaxArchiveFiles, path_.string(),
            "holds more than the limit of {} files", kMaxArchiveFiles);
}

void Archive::list_folder() {
  constexpr int kDeepest = 3;
  std::error_code error;
  constexpr auto kOptions = fs::directory_options::follow_directory_symlink |
                            fs::directory_options::skip_permission_denied;
  size_t others = 0;
  for (fs::recursive_directory_iterator entry(path_, kOptions, error), end; !error && entry != end;
       entry.increment(error)) {
    if (entry.depth() == kDeepest || entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    }
    if (std::error_code broken_link; entry->is_regular_file(broken_link)) {
      add(entry->path().lexically_relative(path_).generic_string(), 0);
    } else {
      // Links that lead back multiply the walk, and need no file to do so.
      GNN_CHECK(++others <= kMaxArchiveFiles, path_.string(),
                "holds more than the limit of {} folders and links", kMaxArchiveFiles);
    }
  }
  GNN_CHECK(!error, path_.string(), "cannot be read: {}", error.message());
}

void Archive::list_zip() {
  uint64_t bytes_left = readable_size(path_);
  int code = 0;
  zip* opened = zip_open(path_.c_str(), ZIP_RDONLY, &code);
  GNN_CHECK(opened != nullptr, path_.string(), "is cut off, or is not a zip file: {}",
            zip_message(code));
  zip_.reset(opened, zip_discard);
  for (zip_int64_t place = 0; place < zip_get_num_entries(opened, 0); ++place) {
    const zip_stat_t facts = facts_of(opened, place, path_);
    // Members that overlap would give out the same bytes many times.
    GNN_CHECK(facts.comp_size <= bytes_left, path_.string(),
              "is damaged: its members are larger than the file");
    bytes_left -= facts.comp_size;
    std::string name = facts.name;
    std::ranges::replace(name, '\\', '/');  // from PowerShell
    add(name, place);
  }
}

std::vector<std::string> Archive::names() const {
  std::vector<std::string> names;
  names.reserve(places_.size());
  for (const auto& entry : places_) names.push_back(entry.first);
  return names;
}

InputPtr Archive::open(const std::string& name) const {
  GNN_CHECK(has(name), path_.string(), "lacks {}", excerpt(name));
  if (!zip_) return open_file(path_ / name);
  const std::string full_name = path_.string() + '/' + name;
  const zip_stat_t facts = facts_of(zip_.get(), places_.at(name), path_);
  GNN_CHECK(facts.size / kMaxExpansion <= facts.comp_size, full_name,
            "states {} bytes, over the limit of {} times its compressed size", facts.size,
            kMaxExpansion);
  return std::make_unique<Member>(full_name, zip_, facts);
}

}  // namespace gnn::detail
