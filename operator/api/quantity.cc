#include "operator/api/quantity.h"

#include <re2/re2.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

namespace trainyard::api {

std::optional<double> parseQuantity(const nlohmann::json& quantity) {
  static const RE2 kForm(R"(\+?((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)([KMGTPE]i|[numkMGTPE])?)");
  double number = 0;
  std::string suffix;
  if (!RE2::FullMatch(quantity.is_string() ? quantity.get<std::string>() : quantity.dump(), kForm, &number, &suffix)) {
    return std::nullopt;
  }
  if (suffix.empty()) return number;
  const auto place = [&](std::string_view letters) { return static_cast<double>(letters.find(suffix[0])); };
  return number * (suffix.size() == 2 ? std::pow(1024, place(" KMGTPE")) : std::pow(1000, place("num kMGTPE") - 3));
}

}  // namespace trainyard::api
