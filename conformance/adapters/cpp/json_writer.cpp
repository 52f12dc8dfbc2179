#include <array>
#include <charconv>
#include <cmath>

#include "hex.h"
#include "json.h"

namespace {

void write_string(std::string& out, std::string_view text) {
  out += '"';
  for (const char c : text) {
    const auto byte = static_cast<std::uint8_t>(c);
    if (c == '"' || c == '\\') {
      out += '\\';
      out += c;
    } else if (byte < 0x20) {
      out += "\\u00" + to_hex({byte});
    } else {
      out += c;
    }
  }
  out += '"';
}

void write_double(std::string& out, double value) {
  if (std::isnan(value)) {
    write_string(out, "NaN");
  } else if (std::isinf(value)) {
    write_string(out, value > 0 ? "Infinity" : "-Infinity");
  } else {
    // to_chars ignores the locale, and gives the shortest text that reads back the same.
    std::array<char, 32> text{};
    out.append(text.data(), std::to_chars(text.data(), text.data() + text.size(), value).ptr);
  }
}

}  // namespace

std::string Json::dump() const {
  std::string out;
  write(out);
  return out;
}

void Json::write(std::string& out) const {
  if (const auto* flag = std::get_if<bool>(&value_)) {
    out += *flag ? "true" : "false";
  } else if (const auto* integer = std::get_if<std::int64_t>(&value_)) {
    out += std::to_string(*integer);
  } else if (const auto* natural = std::get_if<std::uint64_t>(&value_)) {
    out += std::to_string(*natural);
  } else if (const auto* real = std::get_if<double>(&value_)) {
    write_double(out, *real);
  } else if (const auto* text = std::get_if<std::string>(&value_)) {
    write_string(out, *text);
  } else if (const auto* items = std::get_if<Array>(&value_)) {
    out += '[';
    std::string_view separator;
    for (const Json& item : *items) {
      out += std::exchange(separator, ",");
      item.write(out);
    }
    out += ']';
  } else if (const auto* fields = std::get_if<Object>(&value_)) {
    out += '{';
    std::string_view separator;
    for (const auto& [name, field] : *fields) {
      out += std::exchange(separator, ",");
      write_string(out, name);
      out += ':';
      field.write(out);
    }
    out += '}';
  } else {
    out += "null";
  }
}
