#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace trainyard::catalog {

enum class Accelerator { None, Nvidia, Neuron };

// One row of instance-types.csv.
struct InstanceType {
  std::string name;
  int vcpus = 0;
  std::int64_t memoryMib = 0;
  Accelerator accelerator = Accelerator::None;
  int devices = 0;
  int processesPerDevice = 0;
  int efaDevices = 0;
  bool efaRdma = false;  // EFA must reach device memory directly

  std::string_view family() const { return std::string_view(name).substr(0, name.find('.')); }
};

const std::vector<InstanceType>& instanceTypes();

// EC2's name for a type: SageMaker's without its "ml.".
std::string ec2Name(std::string_view name);

// By either name; null if unknown.
const InstanceType* findInstanceType(std::string_view name);

// The three known names most like `name`, with "ml." if it has it.
std::vector<std::string> nearestInstanceTypes(std::string_view name);

}  // namespace trainyard::catalog
