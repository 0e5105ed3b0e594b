#include "worker/train/model_folder.h"

#include <nlohmann/json.hpp>

#include "common/files.h"
#include "worker/formats/atomic_file.h"
#include "worker/train/weights.h"

namespace trainyard::train {
namespace {

constexpr std::size_t kLargestTokenizerFile = 256 << 20;

void writeJson(const std::filesystem::path& path, const nlohmann::json& value) {
  formats::writeAtomically(path, {value.dump(2, ' ', false, nlohmann::json::error_handler_t::replace), "\n"});
}

}  // namespace

void writeModelFolder(const std::filesystem::path& folder, const Session& session, const engine::Snapshot& snapshot,
                      std::int64_t step, const Metrics& metrics) {
  formats::prepareFolder(folder);
  formats::writeAtomically(folder / "configuration.json", {session.file.json, "\n"});
  formats::writeAtomically(folder / "metrics.json", {jsonObject(metrics), "\n"});
  const data::Data& data = session.data;
  if (const auto* transformer = std::get_if<config::Transformer>(&session.settings.model.architecture)) {
    writeJson(folder / "config.json", config::huggingFaceConfig(*transformer, data.labelNames));
  } else if (!data.labelNames.empty() || !data.featureNames.empty()) {
    nlohmann::json columns{{"features", data.featureNames}};
    for (std::size_t i = 0; i < data.labelNames.size(); ++i)
      columns["id2label"][std::to_string(i)] = data.labelNames[i];
    writeJson(folder / data::kColumnsFile, columns);
  }
  for (const std::filesystem::path& file : session.data.tokenizerFiles) {
    formats::writeAtomically(folder / file.filename(), {readFile(file, kLargestTokenizerFile)});
  }
  // The weights come last, so that whoever sees them finds the rest.
  for (const char* name : {"pytorch_model.bin", "model.safetensors"}) {
    writeWeights(session.model.layout(), snapshot, step * session.options.pipeline.microbatches, folder / name);
  }
}

}  // namespace trainyard::train
