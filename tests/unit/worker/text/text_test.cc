// tests/oracle/test_tokenizers.py holds the tokenizers to Transformers.
#include <gtest/gtest.h>

#include <random>

#include "worker/text/pieces.h"
#include "worker/text/word_piece.h"

namespace trainyard::text {
namespace {

using Pieces = std::vector<std::string_view>;

void cut(std::string_view text, Pieces& pieces) {
  for (; !text.empty(); text.remove_prefix(pieces.back().size())) pieces.push_back(text.substr(0, firstPiece(text)));
}

TEST(Pieces, AreWordsNumbersAndSignsWithTheSpaceBeforeThem) {
  Pieces pieces;
  cut("I'll  pay 12€!\n\nÉté 'S  ", pieces);
  EXPECT_EQ(pieces, (Pieces{"I", "'ll", " ", " pay", " 12", "€!", "\n", "\n", "Été", " '", "S", "  "}));
}

TEST(Pieces, ThatAreSettledDoNotDependOnWhatFollows) {
  const std::string parts[] = {" ", " ", "\n", "\u00A0", "'", "s", "l", "é", "1", "."};
  std::mt19937 random(1);
  int cuts = 0;
  for (int trial = 0; trial < 2000; ++trial) {
    std::string text;
    for (int i = 0; i < 8; ++i) text += parts[random() % std::size(parts)];
    const std::size_t settled = settledPieces(text);
    cuts += settled > 0;
    for (int i = 0; i < 3; ++i) text += parts[random() % std::size(parts)];
    Pieces whole, halves;
    cut(text, whole);
    cut(std::string_view(text).substr(0, settled), halves);
    cut(std::string_view(text).substr(settled), halves);
    ASSERT_EQ(halves, whole);
  }
  EXPECT_GT(cuts, 1000);
}

TEST(WordPiece, TakesTheLongestPiecesOrGivesUpOnTheWord) {
  Vocabulary vocabulary;
  std::int32_t id = 0;
  for (const char* token : {"[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "un", "une", "##t", "##et", "!"}) {
    vocabulary.ids[token] = id++;
  }
  EXPECT_EQ(WordPiece(vocabulary, {}).encode("UNÉT![MASK] unex"), (Tokens{6, 7, 9, 4, 1}));
  vocabulary.ids.erase("[MASK]");
  EXPECT_THROW(WordPiece(vocabulary, {}), std::runtime_error);
}

}  // namespace
}  // namespace trainyard::text
