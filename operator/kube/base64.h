#pragma once

#include <string>

namespace trainyard::kube {

std::string encodeBase64(const std::string& bytes);

// Ignores white space. Throws std::runtime_error on anything else that is not base64.
std::string decodeBase64(const std::string& text);

}  // namespace trainyard::kube
