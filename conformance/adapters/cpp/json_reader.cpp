#include <charconv>
#include <cstddef>
#include <locale>
#include <optional>
#include <sstream>
#include <system_error>

#include "json.h"

namespace {

constexpr int kMaxDepth = 64;  // Nesting is recursion, and must not overflow the stack.

// Returns nothing unless the whole text is a number that fits.
template <typename T>
std::optional<T> to_integer(std::string_view text, int base = 10) {
  T value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value, base);
  if (result.ec != std::errc() || result.ptr != end) {
    return std::nullopt;
  }
  return value;
}

// strtod follows the locale, and some standard libraries have no from_chars for a double.
std::optional<double> to_double(std::string_view text) {
  std::istringstream stream{std::string(text)};
  stream.imbue(std::locale::classic());
  double value = 0;
  if (!(stream >> value)) {
    return std::nullopt;
  }
  return value;
}

void append_utf8(std::string& out, std::uint32_t code) {
  const auto put = [&out](std::uint32_t byte) { out += static_cast<char>(byte); };
  if (code < 0x80) {
    put(code);
  } else if (code < 0x800) {
    put(0xC0 | (code >> 6));
    put(0x80 | (code & 0x3F));
  } else if (code < 0x10000) {
    put(0xE0 | (code >> 12));
    put(0x80 | ((code >> 6) & 0x3F));
    put(0x80 | (code & 0x3F));
  } else {
    put(0xF0 | (code >> 18));
    put(0x80 | ((code >> 12) & 0x3F));
    put(0x80 | ((code >> 6) & 0x3F));
    put(0x80 | (code & 0x3F));
  }
}

class Reader {
 public:
  explicit Reader(std::string_view text) : text_(text) {}

  Json read_document() {
    Json value = read_value(0);
    if (at_ < text_.size()) {
      fail("expected the end of the text");
    }
    return value;
  }

 private:
  Json read_value(int depth) {
    if (depth > kMaxDepth) {
      fail("values are nested more than " + std::to_string(kMaxDepth) + " deep");
    }
    skip_space();
    Json value;
    if (take('{')) {
      value = read_object(depth);
    } else if (take('[')) {
      value = read_array(depth);
    } else if (take('"')) {
      value = read_string();
    } else if (peek() == '-' || at_digit()) {
      value = read_number();
    } else if (take("true")) {
      value = true;
    } else if (take("false")) {
      value = false;
    } else if (!take("null")) {
      fail("expected a value");
    }
    skip_space();
    return value;
  }

  Json::Object read_object(int depth) {
    Json::Object fields;
    skip_space();
    if (take('}')) {
      return fields;
    }
    do {
      skip_space();
      expect('"', "the name of a field");
      std::string name = read_string();
      skip_space();
      expect(':', "`:`");
      fields.emplace_back(std::move(name), read_value(depth + 1));
    } while (take(','));
    expect('}', "`,` or `}`");
    return fields;
  }

  Json::Array read_array(int depth) {
    Json::Array items;
    skip_space();
    if (take(']')) {
      return items;
    }
    do {
      items.push_back(read_value(depth + 1));
    } while (take(','));
    expect(']', "`,` or `]`");
    return items;
  }

  std::string read_string() {
    std::string text;
    while (!take('"')) {
      if (at_ == text_.size()) {
        fail("a string has no closing quote");
      }
      if (static_cast<unsigned char>(peek()) < 0x20) {
        fail("a control character must be escaped");
      }
      if (take('\\')) {
        read_escape(text);
      } else {
        text += text_[at_++];
      }
    }
    return text;
  }

  void read_escape(std::string& text) {
    constexpr std::string_view kEscapes = "\"\\/bfnrt";
    constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t";
    if (take('u')) {
      append_utf8(text, read_code_point());
      return;
    }
    const std::size_t index = kEscapes.find(peek());
    if (index == std::string_view::npos) {
      fail("unknown escape");
    }
    text += kMeanings[index];
    ++at_;
  }

  std::uint32_t read_code_point() {
    const std::uint32_t first = read_code_unit();
    if (first < 0xD800 || first > 0xDFFF) {
      return first;
    }
    if (first < 0xDC00 && take("\\u")) {
      const std::uint32_t second = read_code_unit();
      if (second >= 0xDC00 && second <= 0xDFFF) {
        return 0x10000 + ((first - 0xD800) << 10) + (second - 0xDC00);
      }
    }
    fail("half of a surrogate pair is missing");
  }

  std::uint32_t read_code_unit() {
    const std::string_view digits = text_.substr(at_, 4);
    const auto unit = to_integer<std::uint32_t>(digits, 16);
    if (digits.size() < 4 || !unit) {
      fail("expected four hex digits");
    }
    at_ += 4;
    return *unit;
  }

  Json read_number() {
    const std::string_view text = take_number();
    if (const auto natural = to_integer<std::uint64_t>(text)) {
      return *natural;
    }
    // Only a double keeps the sign of -0.
    if (const auto integer = to_integer<std::int64_t>(text); integer && *integer != 0) {
      return *integer;
    }
    if (const auto real = to_double(text)) {
      return *real;
    }
    fail("a number is out of range");
  }

  std::string_view take_number() {
    const std::size_t start = at_;
    take('-');
    if (!take('0')) {
      expect_digits();
    }
    if (take('.')) {
      expect_digits();
    }
    if (take('e') || take('E')) {
      if (!take('+')) {
        take('-');
      }
      expect_digits();
    }
    return text_.substr(start, at_ - start);
  }

  void expect_digits() {
    if (!at_digit()) {
      fail("expected a digit");
    }
    while (at_digit()) {
      ++at_;
    }
  }

  void skip_space() {
    while (peek() == ' ' || peek() == '\t' || peek() == '\r' || peek() == '\n') {
      ++at_;
    }
  }

  char peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  bool at_digit() const { return peek() >= '0' && peek() <= '9'; }

  bool take(char c) {
    if (peek() != c) {
      return false;
    }
    ++at_;
    return true;
  }

  bool take(std::string_view word) {
    if (text_.substr(at_, word.size()) != word) {
      return false;
    }
    at_ += word.size();
    return true;
  }

  void expect(char c, const char* wanted) {
    if (!take(c)) {
      fail(std::string("expected ") + wanted);
    }
  }

  [[noreturn]] void fail(const std::string& reason) const {
    throw JsonError("invalid JSON at byte " + std::to_string(at_) + ": " + reason);
  }

  std::string_view text_;
  std::size_t at_ = 0;
};

}  // namespace

Json Json::parse(std::string_view text) {
  return Reader(text).read_document();
}
