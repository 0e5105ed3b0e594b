#include "worker/text/vocabulary.h"

#include <algorithm>
#include <bitset>

namespace trainyard::text {

std::int64_t Vocabulary::size() const {
  std::int64_t highest = -1;
  for (const auto& [token, id] : ids) highest = std::max<std::int64_t>(highest, id);
  for (const AddedToken& token : added) highest = std::max<std::int64_t>(highest, token.id);
  return highest + 1;
}

void splitAtAdded(std::string_view text, const std::vector<AddedToken>& added, Tokens& tokens,
                  const std::function<void(std::string_view)>& between) {
  std::bitset<256> firstBytes;
  for (const AddedToken& token : added) firstBytes[static_cast<unsigned char>(token.text[0])] = true;
  std::size_t done = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (at < done || !firstBytes[static_cast<unsigned char>(text[at])]) continue;
    const AddedToken* longest = nullptr;
    for (const AddedToken& token : added) {
      if (token.text.size() > (longest ? longest->text.size() : 0) && text.substr(at).starts_with(token.text)) {
        longest = &token;
      }
    }
    if (!longest) continue;
    between(text.substr(done, at - done));
    tokens.push_back(longest->id);
    done = at + longest->text.size();
  }
  between(text.substr(done));
}

}  // namespace trainyard::text
