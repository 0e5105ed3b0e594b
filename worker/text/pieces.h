// How GPT-2 cuts text before it merges bytes: no token spans two pieces.
#pragma once

#include <cstddef>
#include <string_view>

namespace trainyard::text {

// The size of the first match of  's|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+  in
// `text`, which is not empty.
std::size_t firstPiece(std::string_view text);

// The size of a start of `text` whose pieces do not depend on what follows, even beyond `text`. May be 0.
std::size_t settledPieces(std::string_view text);

}  // namespace trainyard::text
