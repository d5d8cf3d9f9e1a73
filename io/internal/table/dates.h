#pragma once

#include <optional>
#include <string_view>

namespace gnn::detail {

/// Seconds since 1970 in UTC, or NaN if there is no such day. The two differ for "01/02/2024".
struct DateReadings {
  double day_first, month_first;
};

/// "2024-01-31T10:00:00Z", "31.01.2024 10:00", "1/31/24 9:00 AM", "Jan 31, 2024", "2024-01" or
/// "10:00", and their like. None for other text.
std::optional<DateReadings> parse_date(std::string_view text);

/// For 20240131, and for seconds or their thousandths, millionths or billionths from 1980 to 2100.
std::optional<double> seconds_of_timestamp(double number);

}  // namespace gnn::detail
