#include "io/internal/table/dates.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <span>

#include "gnn/internal/base/text.h"

namespace gnn::detail {
namespace {

constexpr std::string_view kMonths[] = {"january",   "february", "march",    "april",
                                        "may",       "june",     "july",     "august",
                                        "september", "october",  "november", "december"};
constexpr std::string_view kWeekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                          "friday", "saturday", "sunday"};
/// With their hours ahead of UTC.
constexpr std::pair<std::string_view, int> kZones[] = {
    {"Z", 0},    {"UTC", 0},  {"GMT", 0},  {"CET", 1},  {"CEST", 2}, {"EST", -5}, {"EDT", -4},
    {"CST", -6}, {"CDT", -5}, {"MST", -7}, {"MDT", -6}, {"PST", -8}, {"PDT", -7}};

double seconds_of_day(int year, int month, int day) {
  using namespace std::chrono;
  if (month < 1 || month > 12 || day < 1 || day > 31) return NAN;
  const year_month_day date = std::chrono::year(year) / month / day;
  return date.ok() ? static_cast<double>(sys_seconds(sys_days(date)).time_since_epoch().count())
                   : NAN;
}

/// From 1, or 0 if the word starts none of the names.
int place_of_word(std::string_view word, std::span<const std::string_view> names) {
  const std::string lower = lower_case(word);
  const auto found =
      std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(lower); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

class DateParser {
 public:
  explicit DateParser(std::string_view text) : text_(text) {}

  std::optional<DateReadings> parse() {
    while (count_ < 3 && !text_.empty() && !is_at_time()) {
      if (!take_part()) return std::nullopt;
    }
    // A web server's log has a colon here.
    if (!take("T") && !take("at ") && count_ == 3) take(":");
    const double time = text_.empty() ? 0 : take_time();
    // C's ctime puts the year last.
    if (count_ == 2 && has_month_name_ && is_at_digit()) parts_[count_++] = take_number(4);
    const auto [day_first, month_first] = days();
    if (!text_.empty() || std::isnan(time) || (std::isnan(day_first) && std::isnan(month_first)))
      return std::nullopt;
    return DateReadings{day_first + time, month_first + time};
  }

 private:
  /// A month's name has no digits.
  struct Part {
    int value = 0, digits = 0;
  };

  bool is_at_digit(size_t ahead = 0) const {
    return ahead < text_.size() && text_[ahead] >= '0' && text_[ahead] <= '9';
  }

  bool is_at_time() const {
    const size_t digits = is_at_digit(1) ? 2 : 1;
    return is_at_digit() && digits < text_.size() && text_[digits] == ':';
  }

  bool take(std::string_view start) {
    if (!text_.starts_with(start)) return false;
    text_.remove_prefix(start.size());
    return true;
  }

  Part take_number(int most_digits) {
    Part part;
    for (; part.digits < most_digits && is_at_digit(); ++part.digits, text_.remove_prefix(1)) {
      part.value = 10 * part.value + (text_[0] - '0');
    }
    return part;
  }

  std::string_view take_word() {
    size_t size = 0;
    while (size < text_.size() && std::isalpha(static_cast<uint8_t>(text_[size])) != 0) ++size;
    const std::string_view word = text_.substr(0, size);
    text_.remove_prefix(size);
    return word;
  }

  bool take_part() {
    if (is_at_digit()) {
      parts_[count_++] = take_number(4);
      if (is_at_digit()) return false;
      if (!take("st") && !take("nd") && !take("rd")) take("th");
    } else if (const std::string_view word = take_word(); place_of_word(word, kMonths) > 0) {
      parts_[count_++] = {place_of_word(word, kMonths), 0};
      has_month_name_ = true;
    } else if (count_ > 0 || place_of_word(word, kWeekdays) == 0) {
      return false;
    }
    const size_t marks = std::min(text_.find_first_not_of("-/., "), text_.size());
    if (count_ <= 2 && marks > 0) marks_[std::max(count_, 1) - 1] = text_[0];
    text_.remove_prefix(marks);
    return true;
  }

  double take_time() {
    if (!is_at_time()) return NAN;
    has_time_ = true;
    int hours = take_number(2).value;
    take(":");
    const Part minutes = take_number(2);
    double seconds = take(":") ? take_number(2).value : 0;
    if (take(".") || take(",")) {
      for (double unit = 0.1; is_at_digit(); unit /= 10) seconds += unit * take_number(1).value;
    }
    take(" ");
    if (take("PM") || take("pm")) {
      hours = hours % 12 + 12;
    } else if (take("AM") || take("am")) {
      hours %= 12;
    }
    take(" ");
    if (minutes.digits != 2 || minutes.value > 59) return NAN;
    return 3600 * hours + 60 * minutes.value + seconds - take_zone();
  }

  int take_zone_name() {
    for (const auto& [name, hours] : kZones) {
      if (take(name)) return 3600 * hours;
    }
    return 0;
  }

  /// Its seconds ahead of UTC.
  int take_zone() {
    int seconds = take_zone_name();
    if (const int sign = take("+") ? 1 : take("-") ? -1 : 0; sign != 0) {
      seconds += sign * 3600 * take_number(2).value;
      take(":");
      seconds += sign * 60 * take_number(2).value;
      // A name after the offset, as in "-0700 (PDT)", adds nothing.
      if (take(" ") && !is_at_digit()) {
        take("(");
        take_word();
        take(")");
      }
    }
    take(" ");
    return seconds;
  }

  /// Two digits stand for 1969 to 2068, as in POSIX.
  static double day_of(Part year, Part month, Part day) {
    if ((year.digits != 2 && year.digits != 4) || month.digits > 2 || day.digits > 2 ||
        day.digits == 0) {
      return NAN;
    }
    const int century = year.digits == 4 ? 0 : year.value < 69 ? 2000 : 1900;
    return seconds_of_day(century + year.value, month.value, day.value);
  }

  DateReadings days() const {
    const auto only = [](double seconds) { return DateReadings{seconds, seconds}; };
    const auto [first, second, third] = parts_;
    if (count_ < 2) return only(count_ == 0 && has_time_ ? 0 : NAN);
    if (count_ == 2) {
      const Part year = first.digits == 4 ? first : second;
      const Part month = first.digits == 4 ? second : first;
      const bool is_month =
          has_month_name_ || (month.digits == 2 && (marks_[0] == '-' || marks_[0] == '/'));
      return only(is_month && year.digits == 4 ? day_of(year, month, {1, 1}) : NAN);
    }
    if (!has_month_name_ && (marks_[0] != marks_[1] || marks_[0] == ' ' || marks_[0] == ','))
      return only(NAN);
    if (first.digits == 4) return only(day_of(first, second, third));
    if (first.digits == 0) return only(day_of(third, first, second));
    if (second.digits == 0) return only(day_of(third, second, first));
    return {day_of(third, second, first), day_of(third, first, second)};
  }

  std::string_view text_;
  Part parts_[3];
  char marks_[2] = {};
  int count_ = 0;
  bool has_month_name_ = false, has_time_ = false;
};

}  // namespace

std::optional<DateReadings> parse_date(std::string_view text) {
  constexpr size_t kMaxBytes = 64;
  return text.size() <= kMaxBytes ? DateParser(text).parse() : std::nullopt;
}

std::optional<double> seconds_of_timestamp(double number) {
  if (number >= 1900'00'00 && number < 2100'00'00 && number == std::floor(number)) {
    const auto digits = static_cast<int>(number);
    const double seconds = seconds_of_day(digits / 10000, digits / 100 % 100, digits % 100);
    return std::isnan(seconds) ? std::nullopt : std::optional(seconds);
  }
  constexpr double kYear1980 = 315'532'800, kYear2100 = 4'102'444'800;
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    const double seconds = number / per_second;
    if (seconds >= kYear1980 && seconds < kYear2100) return seconds;
  }
  return std::nullopt;
}

}  // namespace gnn::detail
