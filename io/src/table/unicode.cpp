#include "io/internal/table/unicode.h"

#include <iconv.h>
#include <utf8proc.h>

#include <algorithm>
#include <cerrno>

#include "gnn/internal/base/check.h"
#include "gnn/internal/base/text.h"
#include "io/internal/file.h"

namespace gnn::detail {
namespace {

class Utf8Input final : public Input {
 public:
  Utf8Input(InputPtr source, std::string encoding)
      : Input(source->name(), kMaxGrowth * source->bytes_left(), source->stored_bytes()),
        source_(std::move(source)) {
    refill();
    constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
    if (unread_.starts_with("\xFF\xFE") || unread_.starts_with("\xFE\xFF")) encoding = "UTF-16";
    if (unread_.starts_with(kUtf8Mark)) encoding.clear();
    if (encoding.empty()) return;
    iconv_t opened = iconv_open("UTF-8", encoding.c_str());
    GNN_CHECK(reinterpret_cast<intptr_t>(opened) != -1, name(),
              "there is no encoding {}; iconv --list names them all", excerpt(encoding));
    converter_.reset(opened);
  }

 private:
  static constexpr uint64_t kMaxGrowth = 16;
  static constexpr size_t kBlockBytes = size_t{1} << 16;

  struct CloseConverter {
    void operator()(void* converter) const { iconv_close(converter); }
  };

  bool refill() {
    const size_t kept = unread_.size();
    unread_.resize(kept + kBlockBytes);
    unread_.resize(kept + source_->read_up_to(&unread_[kept], kBlockBytes));
    return unread_.size() > kept;
  }

  void convert() {
    while (converted_.empty() && !has_failed_) {
      const bool has_more = refill();
      if (unread_.empty()) return;
      converted_.resize(kMaxGrowth * unread_.size());
      char *from = unread_.data(), *to = converted_.data();
      size_t left = unread_.size(), room = converted_.size();
      // EINVAL is a letter that goes on in the next block.
      has_failed_ = iconv(converter_.get(), &from, &left, &to, &room) == SIZE_MAX &&
                    (errno != EINVAL || !has_more);
      converted_.resize(converted_.size() - room);
      unread_.erase(0, unread_.size() - left);
      if (has_failed_) converted_ += kBadText;
    }
  }

  size_t read_some(char* into, size_t count) override {
    if (converter_) convert();
    std::string& ready = converter_ ? converted_ : unread_;
    if (ready.empty()) return converter_ ? 0 : source_->read_up_to(into, count);
    const size_t given = ready.copy(into, count);
    ready.erase(0, given);
    return given;
  }

  InputPtr source_;
  std::unique_ptr<void, CloseConverter> converter_;
  std::string unread_, converted_;
  bool has_failed_ = false;
};

const utf8proc_uint8_t* bytes_of_text(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

/// Its length in bytes, or below 0 if it is not UTF-8.
int64_t first_letter(std::string_view text, int32_t& letter) {
  return utf8proc_iterate(bytes_of_text(text), std::ssize(text), &letter);
}

std::string mapped(std::string_view text, int options) {
  // Ordering a run of accents takes the square of its length.
  constexpr size_t kMaxBytes = 1024;
  if (text.size() > kMaxBytes) return std::string(text);
  const auto plain_form = [](utf8proc_int32_t letter, void*) {
    constexpr int32_t kFirstWide = 0xFF01, kLastWide = 0xFF5E;
    if (letter >= kFirstWide && letter <= kLastWide) return letter - kFirstWide + '!';
    return utf8proc_category(letter) == UTF8PROC_CATEGORY_ZS ? ' ' : letter;
  };
  utf8proc_uint8_t* letters = nullptr;
  const auto size = utf8proc_map_custom(
      bytes_of_text(text), std::ssize(text), &letters,
      static_cast<utf8proc_option_t>(options | UTF8PROC_COMPOSE | UTF8PROC_IGNORE), plain_form,
      nullptr);
  const std::unique_ptr<utf8proc_uint8_t, decltype(&std::free)> owner(letters, std::free);
  if (size == UTF8PROC_ERROR_NOMEM) throw std::bad_alloc();
  if (size < 0) return std::string(text);
  std::string result(reinterpret_cast<const char*>(letters), size);
  result.erase(result.find_last_not_of(' ') + 1);
  return result.erase(0, result.find_first_not_of(' '));
}

}  // namespace

InputPtr as_utf8(InputPtr input, const std::string& encoding) {
  return std::make_unique<Utf8Input>(std::move(input), encoding);
}

bool is_ascii(std::string_view text) {
  uint8_t bits = 0;
  for (const uint8_t byte : text) bits |= byte;
  return bits < 0x80;
}

bool is_utf8(std::string_view text) {
  if (is_ascii(text)) return true;
  for (int32_t letter = 0; !text.empty();) {
    const int64_t bytes = first_letter(text, letter);
    if (bytes < 0) return false;
    text.remove_prefix(bytes);
  }
  return true;
}

std::string normal_form(std::string_view text) {
  return is_ascii(text) ? std::string(text) : mapped(text, 0);
}

std::string folded(std::string_view text) {
  return is_ascii(text) ? lower_case(text) : mapped(text, UTF8PROC_CASEFOLD);
}

std::string in_quotes(std::string_view text) {
  constexpr size_t kShownBytes = 60;
  std::string shown = "'";
  while (!text.empty() && shown.size() <= kShownBytes) {
    int32_t letter = 0;
    const int64_t bytes = first_letter(text, letter);
    const bool is_printable =
        letter == ' ' || (bytes > 0 && utf8proc_category(letter) >= UTF8PROC_CATEGORY_LU &&
                          utf8proc_category(letter) <= UTF8PROC_CATEGORY_SO);
    shown += is_printable ? std::string(text.substr(0, bytes))
                          : fmt::format("\\x{:02x}", static_cast<uint8_t>(text[0]));
    text.remove_prefix(is_printable ? bytes : 1);
  }
  return shown + (text.empty() ? "'" : "...'");
}

}  // namespace gnn::detail
