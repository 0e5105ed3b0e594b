#include "common/files.h"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <stdexcept>
#include <system_error>

namespace trainyard {

std::string readFile(const std::filesystem::path& path, std::size_t maxBytes) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  // A socket, or a pipe of another user's, cannot be opened again by its name.
  const std::unique_ptr<std::FILE, decltype(close)> file(
      path == "/dev/stdin" ? ::fdopen(::dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"), close);
  std::string content;
  std::array<char, 16384> block{};
  while (file && !std::feof(file.get()) && !std::ferror(file.get())) {
    content.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (content.size() > maxBytes) {
      const bool round = maxBytes % (1 << 20) == 0;
      throw std::runtime_error(path.string() + " is larger than the limit of " +
                               (round ? std::to_string(maxBytes >> 20) + " MiB" : std::to_string(maxBytes) + " bytes"));
    }
  }
  if (!file || std::ferror(file.get())) {
    const int error = errno;
    throw std::system_error(error, std::generic_category(), "cannot read " + path.string());
  }
  return content;
}

}  // namespace trainyard
