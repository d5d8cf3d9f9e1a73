#include <gnn/datasets/triples.h>
#include <gnn/ops/join.h>

#include <array>
#include <numeric>

#include "datasets/internal/names_in_file.h"
#include "datasets/src/formats/other_formats.h"
#include "datasets/src/related/folder_files.h"
#include "datasets/src/tables/column_names.h"
#include "datasets/src/tables/text_table.h"
#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "gnn/internal/indexing/groups.h"

namespace gnn {
namespace detail {
namespace {

/// Empty if there is none.
std::filesystem::path file_of_part(const std::vector<FolderFile>& files, ColumnName::Words names) {
  const auto found = std::ranges::find_if(files, [&](const FolderFile& file) {
    return std::ranges::count(names, lower_case(file.name)) > 0;
  });
  return found == files.end() ? std::filesystem::path() : found->path;
}

/// Those of training, validation and the test.
std::array<std::filesystem::path, 3> files_of_triples(const std::filesystem::path& folder) {
  const std::vector<FolderFile> files = files_ending_in(folder, {".txt", ".tsv"});
  return {file_of_part(files, {"train"}),
          file_of_part(files, {"valid", "val", "validation", "dev"}),
          file_of_part(files, {"test"})};
}

/// Sorts the names, and returns the new number of each.
std::vector<int64_t> sort_names(std::vector<std::string>& names) {
  std::vector<int64_t> order(names.size()), numbers(names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int64_t i) -> const std::string& { return names[i]; });
  std::vector<std::string> sorted;
  for (const int64_t old : order) {
    numbers[old] = std::ssize(sorted);
    sorted.push_back(std::move(names[old]));
  }
  names = std::move(sorted);
  return numbers;
}

class TripleReader {
 public:
  void read(const std::filesystem::path& path, const std::string& encoding) {
    Part& part = parts_.emplace_back(path.string(), triples_.size());
    if (path.empty()) return;
    refuse_other_formats(path);
    Lines lines(gunzip_by_name(open_file(path)), encoding);
    // Names may start with '#', so no line is a comment.
    for (std::string line; lines.next(line);) {
      const std::vector<std::string_view> names = split(line);
      if (names.empty() || (triples_.size() == part.first && is_header(names))) continue;
      const auto require = [&](bool holds, std::string_view cause) {
        GNN_CHECK(holds, part.file, "line {}: {}: {}", lines.number(), cause, in_quotes(line));
      };
      require(is_ascii(line) || is_utf8(line), kNotUtf8);
      require(names.size() == 3 && std::ranges::count(names, "") == 0,
              "a triple needs a head, a relation and a tail, between tabs");
      require(std::ranges::max(names, {}, &std::string_view::size).size() <= kMaxNameBytes,
              "a name is past the limit of 1024 bytes");
      require(std::ssize(triples_) < kMaxIndex / 2, "there are too many triples");
      triples_.push_back({entities_.number_of(names[0]), relations_.number_of(names[1]),
                          entities_.number_of(names[2])});
    }
    if (parts_.size() == 1) trained_entities_ = entities_.size();
  }

  KnowledgeGraph finish() {
    KnowledgeGraph graph{entities_.take_names(), relations_.take_names()};
    GNN_CHECK(parts_[1].first > 0, parts_[0].file, "has no triples");
    if (graph.num_entities() > trained_entities_) {
      graph.notes.push_back(fmt::format(
          "{}: entities that only the other parts have: {}, such as {}", parts_[0].file,
          graph.num_entities() - trained_entities_, in_quotes(graph.entities[trained_entities_])));
    }
    // Some copies of these datasets have the relation last.
    if (graph.num_relations() > graph.num_entities()) {
      graph.notes.push_back(fmt::format(
          "{}: has more relations than entities; the relation must stand in the middle of a line",
          parts_[0].file));
    }
    const std::vector<int64_t> entity = sort_names(graph.entities);
    const std::vector<int64_t> relation = sort_names(graph.relations);
    const std::vector<bool> is_repeat = find_repeats();
    const std::array tensors = {&graph.train, &graph.val, &graph.test};
    for (size_t p = 0; p < parts_.size(); ++p) {
      const size_t end = p + 1 < parts_.size() ? parts_[p + 1].first : triples_.size();
      std::vector<int64_t> kept;
      for (size_t i = parts_[p].first; i < end; ++i) {
        const auto [head, kind, tail] = triples_[i];
        if (!is_repeat[i]) kept.insert(kept.end(), {entity[head], relation[kind], entity[tail]});
      }
      *tensors[p] = tensor(kept, {std::ssize(kept) / 3, 3});
      if (const size_t repeats = end - parts_[p].first - kept.size() / 3; repeats > 0) {
        graph.notes.push_back(
            fmt::format("{}: triples that repeat one of this or an earlier part are left out: {}",
                        parts_[p].file, repeats));
      }
    }
    return graph;
  }

 private:
  struct Part {
    Part(std::string name, size_t start) : file(std::move(name)), first(start) {}

    std::string file;
    size_t first;
  };

  /// At tabs if it has any, and else at runs of spaces. It stops at one too many.
  static std::vector<std::string_view> split(std::string_view line) {
    std::vector<std::string_view> names;
    const char separator = line.find('\t') != line.npos ? '\t' : ' ';
    line = trimmed(line);
    while (!line.empty() && names.size() <= 3) {
      const size_t end = std::min(line.find(separator), line.size());
      const std::string_view name = trimmed(line.substr(0, end));
      const bool is_quoted = name.size() > 2 && name.front() == '"' && name.back() == '"';
      names.push_back(is_quoted ? name.substr(1, name.size() - 2) : name);
      line = trimmed(line.substr(std::min(end + 1, line.size())), " ");
    }
    return names;
  }

  static bool is_header(const std::vector<std::string_view>& names) {
    return names.size() == 3 && ColumnName(names[0]).is({"head", "subject", "source"}) &&
           ColumnName(names[2]).is({"tail", "object", "target"});
  }

  /// A test triple that training has too would flatter the score.
  std::vector<bool> find_repeats() const {
    std::vector<int32_t> order(triples_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int32_t i) { return std::pair(triples_[i], i); });
    std::vector<bool> is_repeat(order.size());
    for (size_t i = 1; i < order.size(); ++i) {
      is_repeat[order[i]] = triples_[order[i]] == triples_[order[i - 1]];
    }
    return is_repeat;
  }

  NamesInFile entities_, relations_;
  int64_t trained_entities_ = 0;
  std::vector<std::array<int64_t, 3>> triples_;
  std::vector<Part> parts_;
};

}  // namespace
}  // namespace detail

using namespace detail;

Tensor KnowledgeGraph::all() const { return cat({train, val, test}); }

bool holds_triples(const std::filesystem::path& path) {
  const auto [train, val, test] = files_of_triples(path);
  return !train.empty() && !test.empty() && !has_graph_layout(path);
}

KnowledgeGraph read_triples(const std::filesystem::path& folder, const std::string& encoding) try {
  const auto files = files_of_triples(folder);
  GNN_CHECK(!files[0].empty() && !files[2].empty(), folder.string(),
            "is no folder with train.txt and test.txt");
  TripleReader reader;
  for (const std::filesystem::path& file : files) reader.read(file, encoding);
  return reader.finish();
} catch (const std::bad_alloc&) {
  throw_no_room_to_read(folder);
}

}  // namespace gnn
