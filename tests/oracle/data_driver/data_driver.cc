// Prints what the worker reads, as JSON, for the tests to compare. Each line of stdin is a request, and gets one line:
//   {"tokenizer": FOLDER, "kind": "wordpiece" or "bpe", "texts": [...]}
//   {"configuration": {...}, "steps": 3, "replica": 0, "replicas": 1, "microbatches": 1, "purpose": "train"}
// Without "steps", training gives one epoch. A refusal is {"error": "..."}.
#include <iostream>
#include <nlohmann/json.hpp>

#include "worker/data/data.h"
#include "worker/text/tokenizer_files.h"

namespace trainyard {
namespace {

using nlohmann::json;

json tokenize(const json& request) {
  const std::string folder = request.at("tokenizer");
  const std::vector<std::string> texts = request.at("texts");
  std::vector<text::Tokens> tokens(texts.size());
  if (request.at("kind") == "bpe") {
    const text::BytePairs tokenizer = text::readBytePairs(folder);
    text::BytePairs::Cache cache;
    for (std::size_t i = 0; i < texts.size(); ++i) tokenizer.encode(texts[i], tokens[i], cache);
  } else {
    const text::WordPiece tokenizer = text::readWordPiece(folder);
    for (std::size_t i = 0; i < texts.size(); ++i) tokens[i] = tokenizer.encode(texts[i]);
  }
  return {{"tokens", tokens}};
}

json describe(const data::Batch& batch) {
  return {{"rows", batch.rows},     {"filler", batch.filler},     {"first_sample", batch.firstSample},
          {"pixels", batch.pixels}, {"features", batch.features}, {"length", batch.length},
          {"tokens", batch.tokens}, {"types", batch.tokenTypes},  {"lengths", batch.lengths},
          {"picked", batch.picked}, {"labels", batch.labels}};
}

json describe(data::Loader& loader, std::int64_t count) {
  json steps = json::array();
  for (std::optional<data::Step> step; std::ssize(steps) < count && (step = loader.next());) {
    json batches;
    for (const data::Batch& batch : step->microbatches) batches.push_back(describe(batch));
    steps.push_back({{"samples", step->samples}, {"labels", step->labels.value_or(-1)}, {"microbatches", batches}});
  }
  return {{"samples", loader.samples().value_or(-1)}, {"fingerprint", loader.fingerprint()}, {"steps", steps}};
}

json load(const json& request) {
  const config::Configuration configuration = config::parse(request.at("configuration"), json());
  const data::Share share{request.value("replica", 0), request.value("replicas", 1), request.value("microbatches", 1)};
  const auto purpose = request.value("purpose", "train") == "train" ? data::Purpose::Train : data::Purpose::Evaluate;
  const data::Data data = data::open(configuration, configuration.dataset.path, share, purpose);

  json answer{{"label_names", data.labelNames}, {"tokenizer_files", json::array()}};
  for (const auto& file : data.tokenizerFiles) answer["tokenizer_files"].push_back(file.filename().string());
  if (data.training) answer["training"] = describe(*data.training, request.value("steps", data.training->steps()));
  if (data.evaluation) answer["evaluation"] = describe(*data.evaluation, INT64_MAX);
  if (data.test) answer["test"] = describe(*data.test, INT64_MAX);
  if (const auto& graph = data.graph) {
    answer["graph"] = {{"features", graph->features},
                       {"row_starts", graph->rowStarts},
                       {"columns", graph->columns},
                       {"values", graph->values}};
  }
  return answer;
}

}  // namespace
}  // namespace trainyard

int main() {
  using nlohmann::json;
  for (std::string line; std::getline(std::cin, line);) {
    json answer;
    try {
      const json request = json::parse(line);
      answer = request.contains("texts") ? trainyard::tokenize(request) : trainyard::load(request);
    } catch (const std::runtime_error& error) {
      answer = {{"error", error.what()}};
    }
    std::cout << answer.dump(-1, ' ', false, json::error_handler_t::replace) << std::endl;
  }
}
