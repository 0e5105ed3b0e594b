#include "worker/train/checkpoints.h"

#include <cstdlib>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "worker/train/weights.h"

namespace trainyard::train {
namespace {

namespace fs = std::filesystem;

const std::string kNamePrefix = "step_";
constexpr const char* kVelocityPrefix = "optimizer.momentum_buffer.";
constexpr const char* kStep = "step";

}  // namespace

Checkpoints::Checkpoints(fs::path folder, nn::Layout layout, Identity identity)
    : folder_(std::move(folder)), layout_(std::move(layout)), identity_(std::move(identity)) {}

fs::path Checkpoints::pathOf(std::int64_t step) const {
  return folder_ / (kNamePrefix + std::to_string(step) + ".safetensors");
}

std::optional<Snapshot> Checkpoints::readNewest() const {
  const auto files = list();
  if (files.empty()) return std::nullopt;
  const auto& [step, path] = *files.rbegin();
  std::optional<std::string> mismatch;
  try {
    data::SafetensorsFile file = data::readSafetensors(path);
    mismatch = difference(file.content.metadata, identity_);
    if (!mismatch) {
      if (file.content.metadata[kStep] != std::to_string(step)) throw std::runtime_error("it is of another step");
      return Snapshot{step, flatten(layout_, file.content, ""), flatten(layout_, file.content, kVelocityPrefix)};
    }
  } catch (const std::runtime_error& error) {
    throw std::runtime_error("cannot resume from " + path.filename().string() + ": " + error.what() +
                             "; delete it to go on from the checkpoint before");
  }
  throw std::runtime_error("the checkpoint " + path.string() + " belongs to another run: " + *mismatch +
                           "; undo the change, or start afresh with an empty checkpoint folder");
}

void Checkpoints::save(Snapshot snapshot) {
  flush();
  // Moved out of the task, which the future keeps, so that the copy is freed once it is written.
  writing_ =
      std::async(std::launch::async, [this, kept = std::move(snapshot)]() mutable { write(std::exchange(kept, {})); });
}

void Checkpoints::flush() {
  if (writing_.valid()) writing_.get();
}

std::map<std::int64_t, fs::path> Checkpoints::list() const {
  std::map<std::int64_t, fs::path> files;
  std::error_code error;
  for (const auto& entry : fs::directory_iterator(folder_, error)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kNamePrefix)) continue;
    const std::int64_t step = std::strtoll(name.c_str() + kNamePrefix.size(), nullptr, 10);
    if (step > 0 && name == pathOf(step).filename()) files[step] = entry.path();
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    throw std::system_error(error, "cannot read the checkpoint folder " + folder_.string());
  }
  return files;
}

void Checkpoints::write(const Snapshot& snapshot) const {
  data::Safetensors content{.metadata = identity_};
  content.metadata[kStep] = std::to_string(snapshot.step);
  addTensors(layout_, snapshot.weights, "", content);
  addTensors(layout_, snapshot.velocities, kVelocityPrefix, content);
  data::writeSafetensors(pathOf(snapshot.step), content);

  auto earlier = list();
  earlier.erase(earlier.lower_bound(snapshot.step), earlier.end());
  std::error_code ignored;  // a file that stays costs only space
  for (; earlier.size() > 1; earlier.erase(earlier.begin())) fs::remove(earlier.begin()->second, ignored);
}

}  // namespace trainyard::train
