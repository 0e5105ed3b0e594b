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
        "dataset.path: is required without SM_CHANNEL_TRAINING; set it to a folder of IDX files, or give the job an "
        "input named \"training\"");
  }
  folders.checkpoints = firstSet({configuration.train.workDir, environment("TRAINYARD_CHECKPOINT_DIR"), "work_dir"});
  folders.model = firstSet({environment("SM_MODEL_DIR"), folders.checkpoints / "output"});
  return folders;
}

}  // namespace trainyard::train
