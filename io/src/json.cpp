#include "io/internal/json.h"

#include "gnn/internal/base/check.h"
#include "io/internal/file.h"

namespace gnn::detail {
namespace {

using Json = nlohmann::json;

/// The library's callback could do the same, but takes quadratic time over many objects.
class LimitChecker final : public nlohmann::json_sax<Json> {
 public:
  LimitChecker(std::string_view file, std::string_view what, const JsonLimits& limits)
      : file_(file), what_(what), limits_(limits) {}

  bool start_object(size_t) override { return open(); }
  bool start_array(size_t) override { return open(); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }
  bool key(string_t&) override { return true; }
  bool null() override { return count(); }
  bool boolean(bool) override { return count(); }
  bool number_integer(number_integer_t) override { return count(); }
  bool number_unsigned(number_unsigned_t) override { return count(); }
  bool number_float(number_float_t, const string_t&) override { return count(); }
  bool string(string_t&) override { return count(); }
  bool binary(binary_t&) override { return count(); }
  /// The parse that follows reports it.
  bool parse_error(size_t, const std::string&, const Json::exception&) override { return false; }

 private:
  bool open() {
    GNN_CHECK(++depth_ <= limits_.depth, file_, "has {} that nests past the limit of {} levels",
              what_, limits_.depth);
    return count();
  }
  bool close() { return --depth_ >= 0; }
  bool count() {
    GNN_CHECK(++values_ <= limits_.values, file_, "has {} that is past the limit of {} values",
              what_, limits_.values);
    return true;
  }

  std::string_view file_, what_;
  JsonLimits limits_;
  int depth_ = 0, values_ = 0;
};

}  // namespace

Json parse_json(std::string_view file, std::string_view what, const std::string& text,
                const JsonLimits& limits) {
  LimitChecker checker(file, what, limits);
  Json::sax_parse(text, &checker);
  return Json::parse(text);
}

std::string cause_of(const Json::exception& error) {
  const std::string_view cause = error.what();
  return printable(cause.substr(cause.find(' ') + 1, 200));
}

}  // namespace gnn::detail
