#pragma once

#include <string>

#include "worker/config/model.h"
#include "worker/nn/model.h"

namespace trainyard::models {

// Its parameters have the names and shapes of the same model in PyTorch, Transformers or DGL.
nn::Model build(const config::Model& description, nn::Spread spread);

// What a tensor's name has in common with the names that published weights use for it.
std::string plainName(std::string name);

}  // namespace trainyard::models
