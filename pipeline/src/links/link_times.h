#pragma once

// When the links of related tables were made, as far as their columns tell.

#include <gnn/datasets/related_tables.h>

namespace gnn::pipeline {

struct LinkTimes {
  /// Of the column that they come from.
  std::string name = {};
  /// One for each edge, and NaN where it is unknown. Empty if the relation has no times.
  std::vector<double> values = {};
};

/// A join table's own times, or else the later of those that its ends are declared to have. A
/// foreign key has the time of its row: the declared one, or else the earliest of its dates.
LinkTimes times_of(const RelatedTables& tables, const Relation& relation);

/// As "orders.order_date", a column of dates of either end; empty if there is none.
std::string date_column_at_ends(const RelatedTables& tables, const Relation& relation);

}  // namespace gnn::pipeline
