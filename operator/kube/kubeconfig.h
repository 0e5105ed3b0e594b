#pragma once

#include <string>

#include "operator/kube/credentials.h"

namespace trainyard::kube {

// `paths` is one file or several, separated by colons as in KUBECONFIG; the first to define a name wins. An empty
// `context` means the current one. Throws std::runtime_error, naming the file and what is missing.
Connection loadKubeconfig(const std::string& paths, std::string context);

}  // namespace trainyard::kube
