#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <nlohmann/json.hpp>

#include "common/text.h"
#include "tests/fuzz/targets.h"
#include "worker/comm/store_server.h"
#include "worker/data/data.h"
#include "worker/formats/safetensors.h"
#include "worker/formats/torch_file.h"
#include "worker/run/error_lines.h"
#include "worker/run/mpirun_report.h"
#include "worker/run/torchrun_report.h"
#include "worker/text/tokenizer_files.h"

namespace trainyard::fuzz {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using nlohmann::json;

struct Folder {
  Folder() { fs::create_directory(path); }
  ~Folder() { fs::remove_all(path); }

  fs::path put(const std::string& name, const std::string& content) const {
    std::ofstream(path / name, std::ios::binary) << content;
    return path / name;
  }

  // An input holds them all, with a mark between each two.
  void putAll(const std::vector<std::string>& names, const std::string& input) const {
    constexpr std::string_view kMark = "\n--next--\n";
    std::size_t start = 0;
    for (const std::string& name : names) {
      const std::size_t end = std::min(input.find(kMark, start), input.size());
      put(name, input.substr(start, end - start));
      start = std::min(end + kMark.size(), input.size());
    }
  }

  fs::path path = fs::temp_directory_path() / ("trainyard-fuzz-" + std::to_string(::getpid()));
};

void touch(const formats::StoredTensor& tensor) {
  std::vector<float> values(formats::byteSize("U8", tensor.shape));
  formats::copyAsFloats(tensor, values.data());
}

void touchAll(const formats::TorchValue& value) {
  using Value = formats::TorchValue;
  if (const auto* tensor = std::get_if<formats::StoredTensor>(&value.value)) touch(*tensor);
  if (const auto* list = std::get_if<Value::List>(&value.value)) std::ranges::for_each(*list, touchAll);
  if (const auto* dict = std::get_if<Value::Dict>(&value.value)) {
    for (const auto& entry : *dict) touchAll(entry.second);
  }
}

void checkpoint(const std::string& input) { touchAll(formats::readTorchFile(Folder().put("a.pth", input)).root); }

void safetensors(const std::string& input) {
  const auto file = formats::readSafetensors(Folder().put("a.safetensors", input));
  for (const auto& [name, tensor] : file.content.tensors) touch(tensor);
}

// Opens the files as a run would, and takes two steps.
Targets::mapped_type dataOf(const char* model, const char* dataset, const std::vector<std::string>& names) {
  const json train = json::parse(R"({"max_epochs": 1, "dataloader": {"batch_size_per_gpu": 2},
                                     "optimizer": {"type": "SGD", "lr": 0.1}})");
  const json document{{"model", json::parse(model)}, {"dataset", json::parse(dataset)}, {"train", train}};
  return [configuration = config::parse(document, nullptr), names](const std::string& input) {
    const Folder folder;
    folder.putAll(names, input);
    const data::Data opened = data::open(configuration, folder.path, {}, data::Purpose::Train);
    for (int step = 0; step < 2; ++step) opened.training->next();
  };
}

// The last file is the text to encode.
Targets::mapped_type wordPiece(const std::string& file) {
  return [file](const std::string& input) {
    const Folder folder;
    folder.putAll({file, "text"}, input);
    const auto tokenizer = text::readWordPiece(folder.path);
    const auto sequence = tokenizer.sequence(input, input.substr(input.size() / 2), 16);
    require(sequence.tokens.size() <= 16, "a sequence fits its length");
    text::cleanUpSpaces(tokenizer.decode(tokenizer.encode(input), true));
  };
}

Targets::mapped_type bytePairs(const std::vector<std::string>& names) {
  return [names](const std::string& input) {
    const Folder folder;
    folder.putAll(names, input);
    const auto tokenizer = text::readBytePairs(folder.path);
    text::Tokens tokens;
    text::BytePairs::Cache cache;
    tokenizer.encode(input, tokens, cache);
    tokenizer.decode(tokens);
  };
}

void rendezvous(const std::string& input) {
  comm::Socket listener = comm::Socket::listen("127.0.0.1", 0, comm::after(5s));
  const int port = listener.localPort();
  const comm::StoreServer server(std::move(listener));
  const auto client = comm::Socket::connect("127.0.0.1", port, comm::after(5s));
  const linger reset{1, 0};  // or closed connections would use up the ports
  ::setsockopt(client.descriptor(), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);
  client.send(input, comm::after(5s));
  for (std::string answers; client.receive(answers, comm::after(1ms));) continue;
}

void failureLog(const std::string& input) {
  run::Lines lines;
  for (const std::string& line : split(input, '\n')) lines.push_back({line});
  for (const run::Line& line : lines) run::attribute(line, 8);
  run::readSharedOutput(lines, 8);
  run::findErrors(lines);
  run::lastWords(lines);
  run::mpirunHearsay(lines);
  run::mpirunComplaint(lines);
}

}  // namespace

Targets workerTargets() {
  const char* mlp = R"({"type": "mlp", "layers": [4, 3]})";
  const char* gcn = R"({"type": "gcn", "layers": [2, 4, 2]})";
  const char* gpt = R"({"type": "gpt2", "vocab_size": 256, "n_positions": 8, "n_embd": 8, "n_head": 1, "n_layer": 1})";
  return {{"checkpoint", checkpoint},
          {"safetensors", safetensors},
          {"csv", dataOf(mlp, R"({"type": "csv"})", {"train.csv"})},
          {"npy", dataOf(mlp, R"({"type": "npy"})", {"x_train.npy", "y_train.npy"})},
          {"idx", dataOf(mlp, R"({"type": "idx"})", {"train-images-idx3-ubyte", "train-labels-idx1-ubyte"})},
          {"graph", dataOf(gcn, R"({"type": "graph"})", {"nodes.csv", "edges.csv"})},
          {"jsonl", dataOf(gpt, R"({"type": "jsonl", "tokenizer": "bytes"})", {"train.jsonl"})},
          {"text", dataOf(gpt, R"({"type": "text", "tokenizer": "bytes"})", {"train.txt"})},
          {"tokens", dataOf(gpt, R"({"type": "tokens"})", {"train.bin"})},
          {"word-piece-vocabulary", wordPiece("vocab.txt")},
          {"word-piece-json", wordPiece("tokenizer.json")},
          {"byte-pairs-merges", bytePairs({"vocab.json", "merges.txt", "text"})},
          {"byte-pairs-json", bytePairs({"tokenizer.json", "text"})},
          {"rendezvous", rendezvous},
          {"failure-log", failureLog}};
}

}  // namespace trainyard::fuzz
