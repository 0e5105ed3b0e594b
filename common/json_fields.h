// Reading and writing the optional members of JSON objects.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>

namespace trainyard {

// The member `key`, or null if there is none or `object` is not an object.
inline const nlohmann::json& member(const nlohmann::json& object, const char* key) {
  static const nlohmann::json kNull;
  const auto found = object.find(key);
  return found == object.end() ? kNull : *found;
}

template <typename... Keys>
const nlohmann::json& member(const nlohmann::json& object, const char* key, const char* next, Keys... rest) {
  return member(member(object, key), next, rest...);
}

// Leaves `field` as it is when the member is absent or null. Throws nlohmann::json::type_error on another type.
template <typename T>
void readMember(const nlohmann::json& object, const char* key, T& field) {
  if (const auto& value = member(object, key); !value.is_null()) value.get_to(field);
}

template <typename T>
void readMember(const nlohmann::json& object, const char* key, std::optional<T>& field) {
  if (const auto& value = member(object, key); !value.is_null()) field = value.get<T>();
}

// The member as text; empty if it is anything else.
template <typename... Keys>
std::string textAt(const nlohmann::json& object, Keys... keys) {
  const nlohmann::json& value = member(object, keys...);
  return value.is_string() ? value.get<std::string>() : std::string();
}

// Writes nothing for an empty string or container.
template <typename T>
void writeMember(nlohmann::json& object, const char* key, const T& field) {
  if (!field.empty()) object[key] = field;
}

template <typename T>
void writeMember(nlohmann::json& object, const char* key, const std::optional<T>& field) {
  if (field) object[key] = *field;
}

// Compact JSON in which bytes that are not UTF-8 become U+FFFD, for text that came from a log.
inline std::string dumpLossy(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace trainyard
