#include "datasets/src/formats/id_tables.h"

#include <fmt/core.h>

#include "io/src/file.h"

namespace gnn::detail {

constexpr size_t kMaxIdBytes = 1024;

const std::string& id_in(const Table& table, const Row& row, size_t column) {
  const std::string& id = row.fields[column];
  if (id.empty()) table.rows().refuse(row.line, "an id is empty");
  if (table.is_numeric(column) && is_missing(id))
    table.rows().refuse(row.line, "an id is " + excerpt(id));
  if (id.size() > kMaxIdBytes) {
    table.rows().refuse(row.line,
                        fmt::format("{} is past the limit of {} bytes", excerpt(id), kMaxIdBytes));
  }
  return id;
}

void note_lines_passed_over(const Table& table, std::vector<std::string>& notes) {
  if (table.title_line() > 0) {
    notes.push_back(fmt::format("{}: the text up to line {} is passed over as a title",
                                table.file(), table.title_line()));
  }
  if (table.rows().doubtful_comment() > 0 && !table.is_numeric(0)) {
    notes.push_back(
        fmt::format("{}: line {} is passed over as a comment; put an id that starts "
                    "with # or % in quotes",
                    table.file(), table.rows().doubtful_comment()));
  }
}

}  // namespace gnn::detail
