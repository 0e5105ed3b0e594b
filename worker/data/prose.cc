#include "worker/data/prose.h"

#include "worker/data/json_values.h"
#include "worker/data/lines.h"
#include "worker/text/pieces.h"

namespace trainyard::data {
namespace {

constexpr std::size_t kChunk = 64 << 10;
constexpr std::int64_t kLargestText = 1 << 30;

struct Prose {
  text::BytePairs tokenizer;
  std::optional<Column> jsonMember;  // unset for plain text
};

class ProseReader {
 public:
  ProseReader(Files files, std::shared_ptr<const Prose> prose, std::stop_token stop = {})
      : files_(std::move(files)), prose_(std::move(prose)), stop_(std::move(stop)) {}

  std::int64_t bytesRead() const { return bytesRead_; }

  bool read(text::Tokens& tokens) {
    if (!lines_) {
      if (opened_ == files_.size()) return false;
      lines_.emplace(files_[opened_++], stop_);
      if (!prose_->jsonMember) beginDocument(tokens);
    }
    prose_->jsonMember ? readDocument(*prose_->jsonMember, tokens) : readChunk(tokens);
    return true;
  }

 private:
  void beginDocument(text::Tokens& tokens) {
    if (documents_++ == 0) return;
    const auto end = prose_->tokenizer.endOfText();
    end ? tokens.push_back(*end) : encode("\n", tokens);
  }

  void readDocument(const Column& member, text::Tokens& tokens) {
    if (!lines_->next()) return lines_.reset();
    if (trimmed(lines_->text()).empty()) return;
    const auto values = readMembers(lines_->text(), {member}, lines_->place());
    if (values[0].empty()) return;
    beginDocument(tokens);
    encode(values[0], tokens);
  }

  // Cut where that changes no token.
  void readChunk(text::Tokens& tokens) {
    for (const std::size_t enough = 2 * pending_.size() + kChunk; lines_ && pending_.size() < enough;) {
      if (lines_->next()) {
        pending_.append(lines_->text()).append(lines_->hasEnding() ? "\n" : "");
      } else {
        lines_.reset();
      }
    }
    const std::size_t settled = lines_ ? text::settledPieces(pending_) : pending_.size();
    encode(std::string_view(pending_).substr(0, settled), tokens);
    pending_.erase(0, settled);
  }

  void encode(std::string_view text, text::Tokens& tokens) {
    prose_->tokenizer.encode(text, tokens, cache_);
    bytesRead_ += std::ssize(text);
  }

  Files files_;
  std::shared_ptr<const Prose> prose_;
  std::stop_token stop_;
  std::size_t opened_ = 0;
  std::int64_t documents_ = 0;
  std::optional<Lines> lines_;
  std::string pending_;
  text::BytePairs::Cache cache_;
  std::int64_t bytesRead_ = 0;
};

void checkAmount(const Files& files, std::int64_t bytes) {
  if (bytes <= kLargestText) return;
  refuse(files[0], std::string(files.size() > 1 ? "and the files after it have" : "has") +
                       " more than 1 GiB of text, too much to tokenize at each start; set dataset.streaming, or "
                       "tokenize it once and set dataset.type to tokens");
}

template <typename Token>
TokenRun tokenizeWhole(const Files& files, const std::shared_ptr<const Prose>& prose) {
  std::int64_t onDisk = 0;
  for (const auto& file : files) onDisk += static_cast<std::int64_t>(file_size(file));
  checkAmount(files, onDisk);
  ProseReader reader(files, prose);
  Spool spool;
  for (text::Tokens tokens; reader.read(tokens); tokens.clear()) {
    checkAmount(files, reader.bytesRead());
    const std::vector<Token> narrow(tokens.begin(), tokens.end());
    spool.append(narrow.data(), narrow.size());
  }
  return {files[0], std::move(spool).finish(), {Element::Kind::Unsigned, sizeof(Token)}};
}

}  // namespace

OpenSplit proseSplits(const config::Dataset& dataset, text::BytePairs tokenizer, const Windows& windows) {
  const auto prose = std::make_shared<Prose>(Prose{std::move(tokenizer)});
  if (dataset.kind == config::Dataset::Kind::JsonLines) prose->jsonMember = {dataset.textColumn, "dataset.text_column"};
  return [=, streaming = dataset.streaming](const Files& files) -> Source {
    const auto open = [files, prose, windows](const std::stop_token& stop) {
      const auto reader = std::make_shared<ProseReader>(files, prose, stop);
      return windowsOf([reader](text::Tokens& tokens) { return reader->read(tokens); }, windows);
    };
    if (streaming) return Stream{files, open, windowCollator(windows)};
    const auto tokenize =
        prose->tokenizer.size() <= 1 << 16 ? tokenizeWhole<std::uint16_t> : tokenizeWhole<std::uint32_t>;
    return windowsOf(std::vector{tokenize(files, prose)}, windows);
  };
}

}  // namespace trainyard::data
