// What the tokenizers need to know about characters. Except for validUtf8(), text must be valid UTF-8.
#pragma once

#include <string>
#include <string_view>

namespace trainyard::text {

enum class Category { Letter, Number, Space, Punctuation, Accent, Control, Other };

bool validUtf8(std::string_view text);

// Removes the first character from `text`, which is not empty.
char32_t takeCharacter(std::string_view& text);
void append(std::string& text, char32_t character);
inline bool continuesCharacter(char byte) { return (byte & 0xC0) == 0x80; }

// Space is the property White_Space, Accent is Mn, and Control is the rest of Cc, Cf and Co.
Category categoryOf(char32_t character);

// The normal form D, less its accents.
std::string withoutAccents(std::string_view text);
// Character by character, so a final sigma is like any other.
std::string lowerCase(std::string_view text);

}  // namespace trainyard::text
