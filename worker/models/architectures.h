// One function for each architecture, and what they share.
#pragma once

#include "worker/config/model.h"
#include "worker/nn/layers.h"
#include "worker/nn/model.h"

namespace trainyard::models {

void describeSequential(const config::Sequential& description, nn::Model& model);
void describeGpt2(const config::Transformer& description, nn::Model& model);
void describeBert(const config::Transformer& description, nn::Model& model);
void describeGcn(const config::Gcn& description, nn::Model& model);

backend::Activation activationOf(config::Activation activation);

nn::Norm addNorm(nn::Layout& layout, const std::string& name, std::int64_t width, double eps);

// Matrix products are several times slower on rows as odd as GPT-2's 50,257 logits.
inline std::int64_t paddedVocabulary(const config::Transformer& model) { return nn::roundUp(model.vocabulary, 64); }

}  // namespace trainyard::models
