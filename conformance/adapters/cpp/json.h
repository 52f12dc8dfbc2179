// A JSON value, with the conventions of spec/stdio.md.

#pragma once

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

class JsonError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Whole numbers of up to 64 bits are exact. Whatever cannot be read as asked throws JsonError.
class Json {
 public:
  using Array = std::vector<Json>;
  using Object = std::vector<std::pair<std::string, Json>>;

  Json() = default;  // null
  Json(bool value) : value_(value) {}
  Json(double value) : value_(value) {}
  Json(const char* value) : value_(std::string(value)) {}
  Json(std::string value) : value_(std::move(value)) {}
  Json(Array value) : value_(std::move(value)) {}
  Json(Object value) : value_(std::move(value)) {}

  template <typename T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Json(T value)
      : value_(std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value}) {}

  static Json parse(std::string_view text);

  // Returns one line. A float that is not finite becomes "NaN", "Infinity" or "-Infinity".
  std::string dump() const;

  const Json& at(std::string_view key) const;          // A field that must be present.
  const Json& operator[](std::string_view key) const;  // A field, or null if it is absent.
  void set(std::string_view key, Json value);

  bool as_bool() const;           // Null is false.
  const Array& as_array() const;  // Null is empty.
  const std::string& as_string() const;
  double as_double() const;

  // Null is 0.
  template <typename T = int>
  T as_integer() const {
    if (std::holds_alternative<std::monostate>(value_)) {
      return 0;
    }
    using Limits = std::numeric_limits<T>;
    if constexpr (std::is_signed_v<T>) {
      return static_cast<T>(as_signed(Limits::min(), Limits::max()));
    } else {
      return static_cast<T>(as_unsigned(Limits::max()));
    }
  }

 private:
  const Json* find(std::string_view key) const;
  std::int64_t as_signed(std::int64_t min, std::int64_t max) const;
  std::uint64_t as_unsigned(std::uint64_t max) const;
  [[noreturn]] void fail_expecting(const std::string& wanted) const;
  void write(std::string& out) const;

  std::variant<std::monostate, bool, std::int64_t, std::uint64_t, double, std::string, Array,
               Object>
      value_;
};
