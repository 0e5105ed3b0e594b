#include "worker/text/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <memory>
#include <stdexcept>

namespace trainyard::text {
namespace {

constexpr char32_t kAsciiEnd = 0x80;

const utf8proc_uint8_t* bytesOf(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

bool isAscii(char byte) { return static_cast<unsigned char>(byte) < kAsciiEnd; }

Category lookUp(char32_t character) {
  if ((character >= '\t' && character <= '\r') || character == 0x85) return Category::Space;
  const char* name = utf8proc_category_string(static_cast<utf8proc_int32_t>(character));
  switch (name[0]) {
    case 'L':
      return Category::Letter;
    case 'N':
      return Category::Number;
    case 'Z':
      return Category::Space;
    case 'P':
      return Category::Punctuation;
    case 'M':
      return name[1] == 'n' ? Category::Accent : Category::Other;
    case 'C':
      return name[1] == 'n' ? Category::Other : Category::Control;
    default:
      return Category::Other;
  }
}

}  // namespace

bool validUtf8(std::string_view text) {
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const auto size = isAscii(text[0]) ? 1 : utf8proc_iterate(bytesOf(text), std::ssize(text), &character);
    if (size < 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

char32_t takeCharacter(std::string_view& text) {
  utf8proc_int32_t character = static_cast<unsigned char>(text[0]);
  const auto size = isAscii(text[0]) ? 1 : utf8proc_iterate(bytesOf(text), std::ssize(text), &character);
  if (size < 0) throw std::invalid_argument("the text is not UTF-8");
  text.remove_prefix(size);
  return character;
}

void append(std::string& text, char32_t character) {
  if (character < kAsciiEnd) return text.push_back(static_cast<char>(character));
  std::array<utf8proc_uint8_t, 4> bytes{};
  const auto size = utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), bytes.data());
  text.append(reinterpret_cast<const char*>(bytes.data()), size);
}

Category categoryOf(char32_t character) {
  static const auto kAscii = [] {
    std::array<Category, kAsciiEnd> table{};
    for (char32_t i = 0; i < kAsciiEnd; ++i) table[i] = lookUp(i);
    return table;
  }();
  return character < kAsciiEnd ? kAscii[character] : lookUp(character);
}

std::string withoutAccents(std::string_view text) {
  if (std::all_of(text.begin(), text.end(), isAscii)) return std::string(text);
  utf8proc_uint8_t* decomposed = nullptr;
  const auto size = utf8proc_map(bytesOf(text), std::ssize(text), &decomposed, UTF8PROC_DECOMPOSE);
  const std::unique_ptr<void, void (*)(void*)> owner(decomposed, std::free);
  if (size < 0) throw std::runtime_error(utf8proc_errmsg(size));
  std::string result;
  for (std::string_view rest(reinterpret_cast<const char*>(decomposed), size); !rest.empty();) {
    if (const char32_t character = takeCharacter(rest); categoryOf(character) != Category::Accent) {
      append(result, character);
    }
  }
  return result;
}

std::string lowerCase(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const char32_t character = takeCharacter(text);
    append(result, utf8proc_tolower(static_cast<utf8proc_int32_t>(character)));
    if (character == U'İ') append(result, U'\u0307');  // the one letter whose lower case is two characters
  }
  return result;
}

}  // namespace trainyard::text
