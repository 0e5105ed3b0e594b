#pragma once

#include <zlib.h>

#include <random>
#include <string>

#include "common/files.h"
#include "tests/unit/worker/scratch_folder.h"

namespace trainyard {

// By zlib, so that the reader is held to another implementation.
inline std::string gzipped(const std::string& content) {
  const ScratchFolder folder;
  gzFile file = gzopen((folder.path() / "file").c_str(), "wb1");
  gzwrite(file, content.data(), content.size());
  gzclose(file);
  return readFile(folder.path() / "file");
}

inline std::string randomBytes(std::size_t size, std::mt19937& random) {
  std::string bytes(size, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random() % 50);
  return bytes;
}

}  // namespace trainyard
