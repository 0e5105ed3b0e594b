// conformance_driver cpu|cuda: runs single operations of a backend for test_conformance.py.
//
// Each line of input names a safetensors file that holds the operands, with the operation and its settings as
// metadata. The file is replaced by the operands as the operation left them, and "done" is printed.
#include <iostream>
#include <map>
#include <string>

#include "worker/formats/safetensors.h"
#include "worker/device/device.h"
#include "worker/device/failure.h"

namespace trainyard {
namespace {

using backend::DType;
using backend::Tensor;

// Tensors that a case leaves out are empty.
using Operands = std::map<std::string, Tensor>;

Tensor upload(backend::Backend& backend, const data::StoredTensor& stored) {
  const std::map<std::string, DType> types = {
      {"U8", DType::U8}, {"I32", DType::I32}, {"F32", DType::F32}, {"F64", DType::F64}};
  const std::int64_t rows = stored.shape.size() > 1 ? stored.shape.front() : 1;
  const Tensor tensor = backend.allocate(types.at(stored.dtype), rows, stored.shape.back());
  backend.upload(stored.bytes.data(), tensor);
  return tensor;
}

void apply(backend::Backend& backend, const std::map<std::string, std::string>& settings, Operands t) {
  const std::string& operation = settings.at("operation");
  const auto number = [&](const char* name) { return std::stof(settings.at(name)); };
  const auto flag = [&](const char* name) { return settings.at(name) == "True"; };
  const auto activation = [&] { return flag("relu") ? backend::Activation::Relu : backend::Activation::None; };
  const backend::LinearOperands values{t["x"], t["weight"], t["bias"], t["y"]};

  if (operation == "zero") {
    backend.zero(t["x"]);
  } else if (operation == "bytes_to_unit") {
    backend.bytesToUnit(t["x"], t["y"]);
  } else if (operation == "linear") {
    backend.linear(values, activation());
  } else if (operation == "linear_backward") {
    backend.linearBackward(values, activation(), {t["dx"], t["dweight"], t["dbias"], t["dy"]});
  } else if (operation == "cross_entropy") {
    backend.crossEntropy(t["logits"], t["labels"], t["totals"], t["gradient"], number("scale"));
  } else if (operation == "sgd") {
    backend.sgd({number("lr"), number("momentum"), number("weight_decay"), flag("nesterov")}, t["gradients"],
                t["weights"], t["velocities"]);
  } else {
    throw std::runtime_error("unknown operation " + operation);
  }
}

void runCase(backend::Backend& backend, const std::string& path) {
  data::SafetensorsFile file = data::readSafetensors(path);
  Operands operands;
  for (const auto& [name, stored] : file.content.tensors) operands[name] = upload(backend, stored);
  apply(backend, file.content.metadata, operands);

  std::map<std::string, std::string> results;
  for (const auto& [name, tensor] : operands) {
    results[name].resize(tensor.bytes());
    backend.download(tensor, results[name].data());
    file.content.tensors[name].bytes = results[name];
  }
  data::writeSafetensors(path, file.content);
}

}  // namespace
}  // namespace trainyard

int main(int argc, char** argv) {
  using namespace trainyard::train;
  reportUncaughtExceptions();
  const Device device(argc > 1 && std::string(argv[1]) == "cuda" ? DeviceKind::Cuda : DeviceKind::Cpu, 0);
  std::cout << device.backend().name() << std::endl;
  for (std::string path; std::getline(std::cin, path); std::cout << "done" << std::endl) {
    trainyard::runCase(device.backend(), path);
  }
}
