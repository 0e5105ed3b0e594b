#pragma once

#include <cstddef>
#include <filesystem>
#include <string>

namespace trainyard {

// The whole of a small file or pipe. Throws std::runtime_error, naming the file, if it is unreadable or too large.
std::string readFile(const std::filesystem::path& path, std::size_t maxBytes = std::size_t{8} << 20);

}  // namespace trainyard
