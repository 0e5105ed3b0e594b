#pragma once

#include <map>
#include <string>

namespace trainyard::plan {

using Variables = std::map<std::string, std::string>;

}  // namespace trainyard::plan
