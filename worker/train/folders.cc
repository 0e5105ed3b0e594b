#include "worker/train/folders.h"

#include <initializer_list>
#include <stdexcept>

namespace trainyard::train {
namespace {

std::string firstSet(std::initializer_list<std::string> choices) {
  for (const std::string& choice : choices) {
    if (!choice.empty()) return choice;
  }
  return "";
}

}  // namespace

Folders foldersFor(const config::Configuration& configuration, const comm::Environment& environment) {
  Folders folders;
  folders.data = firstSet({configuration.dataset.path, environment("SM_CHANNEL_TRAINING")});
  if (folders.data.empty()) {
    throw std::runtime_error(
        "dataset.path: is required without SM_CHANNEL_TRAINING; set it to the folder of the data, or give the job an "
        "input named \"training\"");
  }
  const config::Train& train = configuration.train;
  const std::string work = firstSet({train.workDir, environment("TRAINYARD_CHECKPOINT_DIR"), "work_dir"});
  folders.checkpoints = firstSet({train.checkpoint.saveDir, work});
  folders.model = firstSet({train.checkpoint.outputDir, environment("SM_MODEL_DIR"), folders.checkpoints / "output"});
  folders.logs = firstSet({train.logging.outDir, work});
  folders.curves = firstSet({train.tensorboardDir, std::filesystem::path(work) / "tensorboard_output"});
  return folders;
}

}  // namespace trainyard::train
