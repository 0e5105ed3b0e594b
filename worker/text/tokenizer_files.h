// Tokenizers from a Hugging Face folder. The readers prefer tokenizer.json, and throw, naming the file.
#pragma once

#include <filesystem>
#include <vector>

#include "worker/text/byte_pairs.h"
#include "worker/text/word_piece.h"

namespace trainyard::text {

// Those that Transformers would read. Empty if the folder has no vocabulary.
std::vector<std::filesystem::path> tokenizerFiles(const std::filesystem::path& folder);

WordPiece readWordPiece(const std::filesystem::path& folder);
BytePairs readBytePairs(const std::filesystem::path& folder);

}  // namespace trainyard::text
