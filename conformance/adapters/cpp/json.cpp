#include "json.h"

const Json& Json::at(std::string_view key) const {
  const Json* field = find(key);
  if (field == nullptr) {
    throw JsonError("the field `" + std::string(key) + "` is missing");
  }
  return *field;
}

const Json& Json::operator[](std::string_view key) const {
  static const Json null;
  if (std::holds_alternative<std::monostate>(value_)) {
    return null;
  }
  const Json* field = find(key);
  return field != nullptr ? *field : null;
}

void Json::set(std::string_view key, Json value) {
  auto* fields = std::get_if<Object>(&value_);
  if (fields == nullptr) {
    fail_expecting("an object");
  }
  for (auto& [name, field] : *fields) {
    if (name == key) {
      field = std::move(value);
      return;
    }
  }
  fields->emplace_back(key, std::move(value));
}

bool Json::as_bool() const {
  if (const auto* value = std::get_if<bool>(&value_)) {
    return *value;
  }
  if (std::holds_alternative<std::monostate>(value_)) {
    return false;
  }
  fail_expecting("true or false");
}

const Json::Array& Json::as_array() const {
  static const Array empty;
  if (const auto* items = std::get_if<Array>(&value_)) {
    return *items;
  }
  if (std::holds_alternative<std::monostate>(value_)) {
    return empty;
  }
  fail_expecting("a list");
}

const std::string& Json::as_string() const {
  if (const auto* text = std::get_if<std::string>(&value_)) {
    return *text;
  }
  fail_expecting("a string");
}

double Json::as_double() const {
  if (const auto* value = std::get_if<double>(&value_)) {
    return *value;
  }
  if (const auto* value = std::get_if<std::int64_t>(&value_)) {
    return static_cast<double>(*value);
  }
  if (const auto* value = std::get_if<std::uint64_t>(&value_)) {
    return static_cast<double>(*value);
  }
  fail_expecting("a number");
}

const Json* Json::find(std::string_view key) const {
  const auto* fields = std::get_if<Object>(&value_);
  if (fields == nullptr) {
    fail_expecting("an object");
  }
  for (const auto& [name, field] : *fields) {
    if (name == key) {
      return &field;
    }
  }
  return nullptr;
}

std::int64_t Json::as_signed(std::int64_t min, std::int64_t max) const {
  if (const auto* value = std::get_if<std::int64_t>(&value_)) {
    if (min <= *value && *value <= max) {
      return *value;
    }
  }
  if (const auto* value = std::get_if<std::uint64_t>(&value_)) {
    if (*value <= static_cast<std::uint64_t>(max)) {
      return static_cast<std::int64_t>(*value);
    }
  }
  fail_expecting("a whole number from " + std::to_string(min) + " to " + std::to_string(max));
}

std::uint64_t Json::as_unsigned(std::uint64_t max) const {
  if (const auto* value = std::get_if<std::uint64_t>(&value_)) {
    if (*value <= max) {
      return *value;
    }
  }
  if (const auto* value = std::get_if<std::int64_t>(&value_)) {
    if (*value >= 0 && static_cast<std::uint64_t>(*value) <= max) {
      return static_cast<std::uint64_t>(*value);
    }
  }
  fail_expecting("a whole number from 0 to " + std::to_string(max));
}

void Json::fail_expecting(const std::string& wanted) const {
  std::string found;
  if (std::holds_alternative<Array>(value_)) {
    found = "a list";
  } else if (std::holds_alternative<Object>(value_)) {
    found = "an object";
  } else {
    found = dump();
  }
  throw JsonError("expected " + wanted + ", but found " + found);
}
