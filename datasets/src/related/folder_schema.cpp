#include "datasets/src/related/folder_schema.h"

#include "gnn/internal/base/check.h"
#include "io/internal/json.h"
#include "io/internal/table/unicode.h"

namespace gnn::detail {
namespace {

using nlohmann::json;

/// A value, and the path to it for errors.
class SchemaValue {
 public:
  SchemaValue(const std::string& folder, std::string path, const json& value)
      : folder_(folder), path_(std::move(path)), value_(value) {}

  void require(bool holds, std::string_view due) const {
    GNN_CHECK(holds, folder_, "{} must be {}", where(), due);
  }
  [[noreturn]] void refuse_entry(std::string_view known) const {
    fail(folder_, "{} is unknown; there are {}", where(), known);
  }

  template <class Visit>
  void each_entry(const Visit& visit) const {
    require(value_.is_object(), "an object");
    for (const auto& entry : value_.items()) {
      const std::string& key = entry.key();
      visit(key, SchemaValue(folder_, path_.empty() ? key : path_ + '.' + key, entry.value()));
    }
  }

  bool flag() const {
    require(value_.is_boolean(), "true or false");
    return value_.get<bool>();
  }

  /// Empty for null.
  std::string name() const {
    require(value_.is_string() || value_.is_null(), "a name in quotes, or null");
    return value_.is_null() ? "" : value_.get<std::string>();
  }

  /// None for null.
  std::vector<std::string> names() const {
    if (value_.is_null()) return {};
    const auto is_name = [](const json& item) { return item.is_string(); };
    require(value_.is_array() && std::all_of(value_.begin(), value_.end(), is_name),
            "a list of names in quotes, or null");
    return value_.get<std::vector<std::string>>();
  }

 private:
  std::string where() const {
    return path_.empty() ? "the schema" : in_quotes(path_) + " in the schema";
  }

  const std::string& folder_;
  std::string path_;
  const json& value_;
};

TableSchema parse_table(const std::string& name, const SchemaValue& entries) {
  TableSchema table{name};
  entries.each_entry([&](const std::string& key, const SchemaValue& value) {
    if (key == "key") {
      table.key = value.name();
    } else if (key == "references") {
      value.each_entry([&](const std::string& column, const SchemaValue& target) {
        table.references.emplace_back(column, target.name());
      });
    } else if (key == "links") {
      const size_t columns = table.links.emplace(value.names()).size();
      value.require(columns == 0 || columns == 2, "two columns, or null");
    } else if (key == "time") {
      if (!value.name().empty()) table.time = value.name();
    } else if (key == "ignore") {
      table.ignore = value.names();
    } else if (key == "skip") {
      table.skip = value.flag();
    } else if (key == "implied") {
      table.is_implied = value.flag();
    } else {
      value.refuse_entry("key, references, links, time, ignore, skip and implied");
    }
  });
  return table;
}

json json_of(const TableSchema& table) {
  const auto name_or_null = [](const std::string& name) {
    return name.empty() ? json() : json(name);
  };
  json entries = json::object();
  if (table.skip) entries["skip"] = true;
  if (table.is_implied) entries["implied"] = true;
  if (table.key) entries["key"] = name_or_null(*table.key);
  for (const auto& [column, target] : table.references) {
    entries["references"][column] = name_or_null(target);
  }
  if (table.links) entries["links"] = table.links->empty() ? json() : json(*table.links);
  if (table.time) entries["time"] = *table.time;
  if (!table.ignore.empty()) entries["ignore"] = table.ignore;
  return entries;
}

}  // namespace

FolderSchema parse_folder_schema(const std::string& folder, const std::string& text) try {
  FolderSchema schema;
  if (text.empty()) return schema;
  const json root = parse_json(folder, "a schema", text, {.depth = 8, .values = 1 << 20});
  SchemaValue(folder, "", root).each_entry([&](const std::string& key, const SchemaValue& value) {
    if (key == "tables") {
      value.each_entry([&](const std::string& name, const SchemaValue& table) {
        schema.tables.push_back(parse_table(name, table));
      });
    } else if (key == "label") {
      if (!value.name().empty()) schema.label = value.name();
    } else if (key == "guess") {
      schema.guess = value.flag();
    } else {
      value.refuse_entry("tables, label and guess");
    }
  });
  return schema;
} catch (const json::exception& error) {
  fail(folder, "the schema is not JSON: {}", cause_of(error));
}

std::string to_json(const FolderSchema& schema) {
  json root = {{"guess", schema.guess}, {"tables", json::object()}};
  if (schema.label) root["label"] = *schema.label;
  for (const TableSchema& table : schema.tables) root["tables"][table.name] = json_of(table);
  return root.dump(2, ' ', false, json::error_handler_t::replace);
}

}  // namespace gnn::detail
