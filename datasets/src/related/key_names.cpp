#include "datasets/src/related/key_names.h"

#include <algorithm>
#include <span>

#include "io/internal/table/unicode.h"

namespace gnn::detail {
namespace {

constexpr std::string_view kIdEndings[] = {"uuid", "guid", "id", "key", "fk", "ref"};
constexpr std::string_view kExportWords[] = {"tbl", "table", "dim",     "fact",   "dbo", "public",
                                             "stg", "raw",   "dataset", "export", "data"};

bool is_one_of(std::string_view word, ColumnName::Words words) {
  return std::ranges::find(words, word) != words.end();
}

bool is_numeral(const std::string& word) { return word[0] >= '0' && word[0] <= '9'; }

std::string joined(std::span<const std::string> words) {
  std::string plain;
  for (const std::string& word : words) plain += word;
  return folded(plain);
}

bool is_plural_of(std::string_view plural, std::string_view singular) {
  if (singular.ends_with('y') && plural.ends_with("ies"))
    return singular.substr(0, singular.size() - 1) == plural.substr(0, plural.size() - 3);
  if (singular == "person" && plural == "people") return true;
  return singular.size() > 1 && plural.starts_with(singular) &&
         is_one_of(plural.substr(singular.size()), {"s", "es", "ren", "en", "n"});
}

bool is_same_noun(std::string_view one, std::string_view other) {
  return !one.empty() && (one == other || is_plural_of(one, other) || is_plural_of(other, one));
}

/// Without the 1 of "user1_id" and the 2 of "user_id_2".
std::vector<std::string> words_without_numerals(const ColumnName& column) {
  std::vector<std::string> words = column.words();
  std::erase_if(words, is_numeral);
  return words;
}

}  // namespace

TableName::TableName(std::string_view name) : words_(ColumnName(name).words()) {
  const auto is_added = [](const std::string& word) {
    return std::ranges::count(kExportWords, word) > 0 || (is_numeral(word) && word.size() > 3);
  };
  if (!std::ranges::all_of(words_, is_added)) std::erase_if(words_, is_added);
  plain_ = joined(words_);
}

bool TableName::is(std::string_view word) const { return is_same_noun(word, plain_); }

bool TableName::has(std::string_view word) const {
  return is(word) ||
         std::ranges::any_of(words_, [&](const auto& own) { return is_same_noun(word, own); });
}

bool TableName::joins(const TableName& one, const TableName& other) const {
  std::vector<std::string> words = words_;
  std::erase_if(words, [](const auto& word) { return is_one_of(word, {"to", "has", "x", "2"}); });
  const std::string plain = joined(words);
  for (size_t cut = 1; cut < plain.size(); ++cut) {
    const std::string first = plain.substr(0, cut), second = plain.substr(cut);
    if ((one.is(first) && other.is(second)) || (other.is(first) && one.is(second))) return true;
  }
  return false;
}

bool TableName::names_links() const {
  constexpr std::string_view kLinks[] = {"rating",     "like",        "follow",
                                         "friendship", "interaction", "enrollment",
                                         "membership", "tag",         "edge"};
  return std::ranges::any_of(kLinks, [&](std::string_view word) { return is(word); });
}

std::string thing_of_id(const ColumnName& column) {
  const std::vector<std::string> words = words_without_numerals(column);
  if (words.size() < 2) return {};
  if (is_one_of(words.back(), {"id", "uuid", "guid"}))
    return joined(std::span(words).first(words.size() - 1));
  return words[0] == "id" ? joined(std::span(words).subspan(1)) : "";
}

bool is_generic_key(const ColumnName& column) {
  return column.is({"id", "uuid", "guid", "pk", "key", "code", "no", "nr", "number", "name"});
}

size_t pointing_score(const ColumnName& column, bool holds_numbers, const TableName& table,
                      const ColumnName& key) {
  const std::string key_name = folded(key.plain());
  const auto is_table_with = [&](std::string_view tail, std::string_view ending) {
    return tail.ends_with(ending) && table.is(tail.substr(0, tail.size() - ending.size()));
  };
  for (const std::vector<std::string>& words : {column.words(), words_without_numerals(column)}) {
    // Words before the table's name tell its part, as in "billing_address_id".
    for (size_t first = 0; first < words.size(); ++first) {
      const std::span rest = std::span(words).subspan(first);
      const std::string tail = joined(rest);
      const bool may_be_bare = !holds_numbers || ((first == 0 || column.end()) &&
                                                  !column.is_amount() && !tail.ends_with('s'));
      if (is_table_with(tail, key_name) ||
          std::ranges::any_of(kIdEndings, [&](auto id) { return is_table_with(tail, id); }) ||
          (is_one_of(rest[0], {"id", "fk"}) && table.is(joined(rest.subspan(1)))) ||
          (may_be_bare && table.is(tail))) {
        return 2 * tail.size() + 1;
      }
      if (tail == key_name && !is_generic_key(key) && (may_be_bare || key.is_code()))
        return 2 * tail.size();
    }
  }
  return 0;
}

bool names_part_of(const ColumnName& column, const TableName& table) {
  const std::string part = thing_of_id(column);
  const auto is_table = [&](ColumnName::Words names) {
    return std::ranges::any_of(names, [&](std::string_view name) { return table.is(name); });
  };
  if (is_one_of(part, {"manager", "supervisor", "boss"})) return is_table({"employee", "staff"});
  return is_one_of(part, {"friend", "follower", "followee", "followed", "following"}) &&
         is_table({"user", "person", "member"});
}

}  // namespace gnn::detail
