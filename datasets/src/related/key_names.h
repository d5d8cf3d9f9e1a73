#pragma once

// How people name keys after tables: "AlbumId" and "album_id" after "Album" and "albums".

#include "datasets/src/tables/column_names.h"

namespace gnn::detail {

class TableName {
 public:
  explicit TableName(std::string_view name);

  /// Whether the word, in lower case, is this name in the singular or the plural.
  bool is(std::string_view word) const;
  /// The same for any one of its words.
  bool has(std::string_view word) const;
  /// As "PlaylistTrack" is made of "Playlist" and "Track".
  bool joins(const TableName& one, const TableName& other) const;
  /// "ratings" or "likes": its rows say what one thing does with another.
  bool names_links() const;

 private:
  /// Without those that an export adds, such as "tbl" or a date.
  std::vector<std::string> words_;
  std::string plain_;
};

/// "album" for "AlbumId" and "id_album"; empty unless it is some thing's id.
std::string thing_of_id(const ColumnName& column);

/// "id" or "name", which any table may call its key.
bool is_generic_key(const ColumnName& column);

/// How well a column's name points to a table with this key: 0 if it does not, and more if more of
/// the name agrees. A name with no "id", such as "tracks", may be a count if it `holds_numbers`.
size_t pointing_score(const ColumnName& column, bool holds_numbers, const TableName& table,
                      const ColumnName& key);

/// Whether it names a part that the rows of such a table play: "friend_id" for "users".
bool names_part_of(const ColumnName& column, const TableName& table);

}  // namespace gnn::detail
