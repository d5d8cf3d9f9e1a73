#include "datasets/src/tables/column_names.h"

#include <algorithm>
#include <span>

#include "gnn/internal/base/text.h"

namespace gnn::detail {
namespace {

using Vocabulary = std::span<const std::string_view>;

constexpr std::string_view kSourceWords[] = {
    "source",   "src",    "from",    "start",  "head",     "sender", "origin",  "orig",
    "payer",    "caller", "citing",  "buyer",  "lender",   "parent", "subject", "originator",
    "follower", "debtor", "trustor", "quelle", "absender", "von"};
constexpr std::string_view kTargetWords[] = {
    "target",      "dst",       "dest",       "destination", "tgt",       "to",       "end",
    "tail",        "receiver",  "payee",      "callee",      "recipient", "cited",    "seller",
    "ziel",        "empfänger", "empfaenger", "borrower",    "child",     "followee", "followed",
    "beneficiary", "creditor",  "trustee",    "nach",        "object"};
constexpr std::string_view kIdWords[] = {"id",  "ids",  "key",   "code", "no",   "nr",    "number",
                                         "idx", "uuid", "index", "name", "node", "vertex"};
/// Parts that one thing plays for another of its kind.
constexpr std::string_view kPeerWords[] = {
    "friend",    "manager",     "boss",      "supervisor", "partner",      "neighbor",
    "neighbour", "peer",        "contact",   "other",      "referrer",     "referred",
    "mentor",    "mentee",      "reports",   "ref",        "related",      "next",
    "previous",  "prev",        "following", "follows",    "left",         "coauthor",
    "opponent",  "counterpart", "reference", "right",      "counterparty", "first",
    "second",    "winner",      "loser",     "similar",    "linked",       "cites"};
constexpr std::string_view kThings[] = {
    "user",    "customer", "client",  "person", "member",  "account", "employee", "student",
    "author",  "actor",    "patient", "player", "item",    "product", "movie",    "film",
    "book",    "song",     "track",   "artist", "album",   "paper",   "article",  "playlist",
    "course",  "merchant", "store",   "shop",   "page",    "post",    "tag",      "group",
    "company", "drug",     "disease", "gene",   "protein", "doctor",  "order",    "device"};

bool is_in(std::string_view word, Vocabulary words) {
  const auto holds = [&](std::string_view one) {
    return std::ranges::find(words, one) != words.end();
  };
  return holds(word) ||
         (word.size() > 3 && word.ends_with('s') && holds(word.substr(0, word.size() - 1)));
}

bool is_end_word(std::string_view word) {
  return is_in(word, kSourceWords) || is_in(word, kTargetWords);
}

enum class Letter { Other, Lower, Upper, Digit };

Letter class_of(uint8_t letter) {
  if (letter >= 0x80 || std::islower(letter) != 0) return Letter::Lower;
  if (std::isupper(letter) != 0) return Letter::Upper;
  return std::isdigit(letter) != 0 ? Letter::Digit : Letter::Other;
}

}  // namespace

ColumnName::ColumnName(std::string_view name) {
  constexpr size_t kMaxBytes = 128;
  Letter last = Letter::Other;
  for (const char letter : name.substr(0, kMaxBytes)) {
    const Letter now = class_of(letter);
    const bool goes_on = now == last || (last == Letter::Upper && now == Letter::Lower);
    last = now;
    if (now == Letter::Other) continue;
    if (!goes_on) words_.emplace_back();
    words_.back() += lower_case({&letter, 1});
    plain_ += words_.back().back();
  }
  if (words_.size() != 1) return;
  // "userid" is two words, and "paid" one.
  for (const std::string_view ending : {"nodeid", "node", "name", "id"}) {
    if (!plain_.ends_with(ending)) continue;
    const std::string stem = plain_.substr(0, plain_.size() - ending.size());
    if (!is_end_word(stem) && !is_in(stem, kThings) && !is_in(stem, kPeerWords)) continue;
    words_ = {stem, ending == "nodeid" ? "id" : std::string(ending)};
    return;
  }
}

bool ColumnName::is(Words names) const { return std::ranges::find(names, plain_) != names.end(); }

bool ColumnName::has(Words words) const {
  return std::ranges::any_of(words_, [&](const std::string& word) {
    return is_in(word, {words.begin(), words.size()});
  });
}

bool ColumnName::is_row_number() const {
  return is({"", "index", "row", "rowid", "rownames", "rownumber"}) ||
         plain_.starts_with("unnamed");
}

bool ColumnName::is_node_id() const { return is({"id", "nodeid", "node", "vertexid", "vertex"}); }

bool ColumnName::is_code() const {
  constexpr std::string_view kEndings[] = {"id", "key", "code", "no", "nr", "uuid"};
  return is_node_id() || (!words_.empty() && is_in(words_.back(), kEndings)) ||
         (words_.size() > 1 && words_[0] == "id") ||
         is({"zip", "zipcode", "postcode", "postalcode", "plz", "phone", "phonenumber", "ssn",
             "uid", "sku", "isbn", "accountnumber", "customernumber", "cardnumber"});
}

bool ColumnName::is_record_id() const {
  return is({"id", "key", "uuid"}) ||
         (is_code() && has({"txn", "tx", "trans", "transaction", "edge", "event", "record", "order",
                            "payment", "transfer", "message", "call", "link", "invoice"}));
}

bool ColumnName::is_amount() const {
  return !is_code() &&
         (is({"w", "n"}) ||
          has({"weight",  "value",  "amount",   "amt",      "price",        "cost",    "total",
               "count",   "qty",    "quantity", "rating",   "score",        "age",     "income",
               "salary",  "length", "distance", "duration", "size",         "revenue", "sales",
               "balance", "fee",    "bytes",    "seconds",  "milliseconds", "minutes"}));
}

bool ColumnName::is_time() const {
  return has({"time", "timestamp", "ts", "date", "datetime", "unixtime"}) ||
         is({"t", "year", "createdat"});
}

bool ColumnName::is_class() const {
  return is_code() || has({"class", "category", "type", "kind", "group", "cluster", "community",
                           "topic", "department", "segment", "genre"});
}

std::optional<ColumnRole> ColumnName::end() const {
  for (const std::string& word : words_) {
    if (is_end_word(word))
      return is_in(word, kSourceWords) ? ColumnRole::Source : ColumnRole::Target;
  }
  if (is({"node1", "id1"})) return ColumnRole::Source;
  return is({"node2", "id2"}) ? std::optional(ColumnRole::Target) : std::nullopt;
}

bool ColumnName::is_plain_end() const {
  return is({"node1", "id1", "node2", "id2"}) ||
         (end() && std::ranges::all_of(words_, [](const std::string& word) {
            return is_end_word(word) || is_in(word, kIdWords) || is_in(word, kThings);
          }));
}

bool ColumnName::is_heading() const {
  // "user7" may well be an id.
  const auto is_known = [](const std::string& word) {
    return is_end_word(word) || is_in(word, kIdWords) || is_in(word, kPeerWords) ||
           is_in(word, kThings);
  };
  const bool has_digit = plain_.find_first_of("0123456789") != plain_.npos;
  return !has_digit && plain_.size() > 1 &&
         (is_code() || is_amount() || is_time() || is_class() || is({"label"}) ||
          std::ranges::all_of(words_, is_known));
}

std::string ColumnName::thing() const {
  std::string thing;
  for (const std::string& word : words_) {
    if (is_end_word(word) || is_in(word, kPeerWords)) return {};
    const bool is_noun =
        word.size() > 2 && !is_in(word, kIdWords) && class_of(word[0]) != Letter::Digit;
    if (is_noun && (is_in(word, kThings) || !is_in(thing, kThings))) thing = word;
  }
  return thing;
}

bool ColumnName::is_known_thing() const { return is_in(thing(), kThings); }

bool ColumnName::is_party() const {
  return has({"buyer", "seller", "sender", "payer", "lender", "borrower", "follower"});
}

bool ColumnName::is_goods() const {
  return has(
      {"item", "product", "movie", "film", "book", "song", "track", "merchant", "store", "shop"});
}

bool ColumnName::is_attribute() const {
  return has({"type", "kind", "status", "channel", "label", "sign", "flag", "method", "currency",
              "relation"});
}

}  // namespace gnn::detail
