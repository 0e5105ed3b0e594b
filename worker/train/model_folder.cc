#include "worker/train/model_folder.h"

#include <nlohmann/json.hpp>

#include "common/files.h"
#include "worker/formats/atomic_file.h"
#include "worker/train/weights.h"

namespace trainyard::train {
namespace {

constexpr std::size_t kLargestTokenizerFile = 256 << 20;

}  // namespace

void writeModelFolder(const std::filesystem::path& folder, const Session& session, const engine::Snapshot& snapshot,
                      std::int64_t step, const Metrics& metrics) {
  formats::prepareFolder(folder);
  formats::writeAtomically(folder / "configuration.json", {session.file.json, "\n"});
  formats::writeAtomically(folder / "metrics.json", {jsonObject(metrics), "\n"});
  if (const auto* transformer = std::get_if<config::Transformer>(&session.settings.model.architecture)) {
    const nlohmann::json description = config::huggingFaceConfig(*transformer, session.data.labelNames);
    formats::writeAtomically(folder / "config.json",
                             {description.dump(2, ' ', false, nlohmann::json::error_handler_t::replace), "\n"});
  } else if (!session.data.labelNames.empty()) {
    const nlohmann::json names = session.data.labelNames;
    formats::writeAtomically(folder / "labels.json",
                             {names.dump(2, ' ', false, nlohmann::json::error_handler_t::replace), "\n"});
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
