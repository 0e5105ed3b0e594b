#include "operator/catalog/instance_types.h"

#include <algorithm>
#include <map>

#include "common/text.h"

namespace trainyard::catalog {

std::string_view instanceTypesCsv();  // embedded by the build

namespace {

constexpr std::string_view kSageMakerPrefix = "ml.";

std::vector<InstanceType> readCatalog() {
  const std::map<std::string, Accelerator> accelerators{
      {"none", Accelerator::None}, {"nvidia", Accelerator::Nvidia}, {"neuron", Accelerator::Neuron}};
  std::vector<InstanceType> types;
  for (const auto& line : split(instanceTypesCsv(), '\n')) {
    if (line.empty() || line.starts_with('#') || line.starts_with("name,")) continue;
    const auto cells = split(line, ',');
    types.push_back({.name = cells.at(0),
                     .vcpus = std::stoi(cells.at(1)),
                     .memoryMib = std::stoll(cells.at(2)),
                     .accelerator = accelerators.at(cells.at(3)),
                     .devices = std::stoi(cells.at(4)),
                     .processesPerDevice = std::stoi(cells.at(5)),
                     .efaDevices = std::stoi(cells.at(6)),
                     .efaRdma = cells.at(7) == "true"});
  }
  return types;
}

}  // namespace

const std::vector<InstanceType>& instanceTypes() {
  static const auto kTypes = readCatalog();
  return kTypes;
}

std::string ec2Name(std::string_view name) {
  return std::string(name.substr(name.starts_with(kSageMakerPrefix) ? kSageMakerPrefix.size() : 0));
}

const InstanceType* findInstanceType(std::string_view name) {
  const auto found = std::ranges::find(instanceTypes(), ec2Name(name), &InstanceType::name);
  return found == instanceTypes().end() ? nullptr : &*found;
}

std::vector<std::string> nearestInstanceTypes(std::string_view name) {
  const std::string prefix(name.starts_with(kSageMakerPrefix) ? kSageMakerPrefix : "");
  std::vector<std::string> names;
  for (const auto& type : instanceTypes()) names.push_back(prefix + type.name);
  return nearest(name, names, 3);
}

}  // namespace trainyard::catalog
