#include "worker/text/pieces.h"

#include "worker/text/unicode.h"

namespace trainyard::text {
namespace {

Category takeKind(std::string_view& text) {
  const Category category = categoryOf(takeCharacter(text));
  const bool own = category == Category::Letter || category == Category::Number || category == Category::Space;
  return own ? category : Category::Other;
}

}  // namespace

std::size_t firstPiece(std::string_view text) {
  if (text[0] == '\'') {
    for (const std::string_view ending : {"'s", "'t", "'re", "'ve", "'m", "'ll", "'d"}) {
      if (text.starts_with(ending)) return ending.size();
    }
  }
  std::string_view rest = text;
  if (text[0] == ' ' && text.size() > 1) rest.remove_prefix(1);
  const Category kind = takeKind(rest);
  if (kind == Category::Space) {
    rest = text;
    takeKind(rest);
  }
  for (std::size_t last = 0; !rest.empty();) {
    const std::size_t at = text.size() - rest.size();
    // The last of several spaces is left for the next piece.
    if (takeKind(rest) != kind) return kind == Category::Space && last > 0 ? last : at;
    last = at;
  }
  return text.size();
}

std::size_t settledPieces(std::string_view text) {
  for (std::size_t at = text.find_last_of(" \n"); at != text.npos && at > 0; at = text.find_last_of(" \n", at - 1)) {
    std::size_t before = at - 1;
    while (before > 0 && continuesCharacter(text[before])) --before;
    if (std::string_view rest = text.substr(before); takeKind(rest) != Category::Space) return at;
  }
  return 0;
}

}  // namespace trainyard::text
