#pragma once

#include <nlohmann/json_fwd.hpp>

namespace trainyard::plan {

// A strategic merge, as `kubectl patch` does it: mappings merge, null removes, lists such as containers and env merge
// by their key, and other lists are replaced. New items go last. `$patch: delete` and `$patch: replace` work on a
// mapping or an item. Unlike in kubectl, tolerations add up, and a volume or a variable is replaced whole.
void mergePod(nlohmann::json& pod, const nlohmann::json& patch);

}  // namespace trainyard::plan
