// model_driver CONFIG STEPS OUT: writes what the first steps of training are fed, and the logits that the untrained
// model gives for them, to a safetensors file. Step 3's are "3.tokens", "3.logits" and so on.
#include <deque>

#include "worker/device/failure.h"
#include "worker/formats/safetensors.h"
#include "worker/train/session.h"
#include "worker/train/weights.h"

namespace trainyard {
namespace {

const char* nameOf(backend::DType dtype) {
  return dtype == backend::DType::F32    ? "F32"
         : dtype == backend::DType::F16  ? "F16"
         : dtype == backend::DType::BF16 ? "BF16"
                                         : "I32";
}

int dump(const train::Session& session, int steps, const char* path) {
  session.engine.scatter(train::firstWeights(session.model.layout(), session.settings.model, 0, [](auto&) {}), false);
  std::deque<std::string> values;
  formats::Safetensors file;
  for (int step = 0; step < steps; ++step) {
    const auto add = [&](const char* name, const backend::Tensor& tensor) {
      if (!tensor) return;
      const std::string& bytes = values.emplace_back(tensor.as<char>(), tensor.bytes());
      file.tensors[std::to_string(step) + "." + name] = {nameOf(tensor.dtype), {tensor.rows, tensor.cols}, bytes};
    };
    session.engine.infer(session.data.training->next().value(),
                         [&](const data::Batch&, const nn::Inputs& inputs, const backend::Tensor& logits) {
                           add("tokens", inputs.tokens);
                           add("types", inputs.tokenTypes);
                           add("lengths", inputs.lengths);
                           add("picked", inputs.picked);
                           add("labels", inputs.labels);
                           add("logits", logits);
                         });
  }
  formats::writeSafetensors(path, file);
  return 0;
}

}  // namespace
}  // namespace trainyard

int main(int argc, char** argv) {
  using namespace trainyard;
  device::reportUncaughtExceptions();
  if (argc != 4) return 2;
  return train::inSession({.configuration = argv[1]}, data::Purpose::Train,
                          [&](const train::Session& session) { return dump(session, std::stoi(argv[2]), argv[3]); });
}
