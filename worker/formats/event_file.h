#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

namespace trainyard::formats {

// Curves for TensorBoard.
class EventFile {
 public:
  // Starts a new file in the folder, which it makes. TensorBoard then drops what older files hold from `firstStep` on.
  EventFile(const std::filesystem::path& folder, std::int64_t firstStep);

  // Flushes. Both throw, naming the file.
  void addScalars(std::int64_t step, const std::vector<std::pair<std::string, double>>& values);

 private:
  void append(const std::string& event);

  std::filesystem::path path_;
  std::ofstream file_;
};

}  // namespace trainyard::formats
