#pragma once

// What people mean by the names that they give to columns.

#include <gnn/datasets/columns.h>

namespace gnn::detail {

/// A column's name as words: "FromNodeId" and "from_node_id" are the same.
class ColumnName {
 public:
  using Words = std::initializer_list<std::string_view>;

  explicit ColumnName(std::string_view name);

  /// All its words together, in lower case.
  const std::string& plain() const { return plain_; }
  const std::vector<std::string>& words() const { return words_; }
  bool is(Words names) const;

  /// The column of row numbers that pandas and R write.
  bool is_row_number() const;
  /// "id" or "node".
  bool is_node_id() const;
  /// "AlbumId" or "zip": its numbers are no amounts.
  bool is_code() const;
  /// "txn_id": the id of the row itself.
  bool is_record_id() const;
  /// "price" or "rating".
  bool is_amount() const;
  bool is_time() const;
  /// "class" or "department".
  bool is_class() const;
  /// Source for "sender_bank", Target for "to".
  std::optional<ColumnRole> end() const;
  /// "sender" or "ToNodeId", but not "sender_bank".
  bool is_plain_end() const;
  /// A word that heads columns and is seldom a value.
  bool is_heading() const;

  /// The kind of thing that it names: "user" for "old_user_id" and "user2"; empty for "source"
  /// and "friend", which name a part that the same things play.
  std::string thing() const;
  bool is_known_thing() const;
  /// "buyer", which is never the same thing as "product".
  bool is_party() const;
  bool is_goods() const;
  /// "status" or "channel".
  bool is_attribute() const;

 private:
  bool has(Words words) const;

  std::vector<std::string> words_;
  std::string plain_;
};

}  // namespace gnn::detail
