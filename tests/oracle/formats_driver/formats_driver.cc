// Lets tests/oracle/test_formats.py use the worker's file formats.
#include <deque>
#include <iostream>
#include <system_error>

#include "common/files.h"
#include "worker/formats/event_file.h"
#include "worker/formats/state_dict.h"
#include "worker/formats/torch_file.h"

namespace trainyard::formats {
namespace {

namespace fs = std::filesystem;

void writeAsFloats(const StateDict& dict, const fs::path& path) {
  std::deque<std::vector<float>> buffers;
  TorchValue::Dict entries;
  for (const auto& [name, tensor] : dict.tensors) {
    auto& values = buffers.emplace_back(byteSize("U8", tensor.shape));
    copyAsFloats(tensor, values.data());
    const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(float));
    entries.emplace_back(TorchValue{name}, TorchValue{StoredTensor{"F32", tensor.shape, bytes}});
  }
  writeTorchFile(path, {entries});
}

// Prints how many of the file's flipped bits, and of its truncations, are read without complaint as something else.
void damage(const fs::path& path, const fs::path& scratch) {
  const TorchFile intact = readTorchFile(path);
  const std::string bytes = readFile(path);
  const auto misleads = [&] {
    try {
      return readTorchFile(scratch).root != intact.root;
    } catch (const std::system_error&) {
      throw;
    } catch (const std::runtime_error&) {
      return false;
    }
  };
  std::ofstream file(scratch, std::ios::binary);
  file << bytes;
  int flips = 0;
  for (std::streamoff i = 0; i < std::ssize(bytes); ++i) {
    for (int bit = 0; bit < 8; ++bit) {
      file.seekp(i).put(static_cast<char>(bytes[i] ^ 1 << bit)).flush();
      flips += misleads() ? 1 : 0;
    }
    file.seekp(i).put(bytes[i]).flush();
  }
  int cuts = 0;
  for (std::size_t size = bytes.size(); size-- > 0;) {
    fs::resize_file(scratch, size);
    cuts += misleads() ? 1 : 0;
  }
  std::cout << flips << " " << cuts << "\n";
}

void run(const std::vector<std::string>& words) {
  const std::string& command = words.at(0);
  if (command == "copy") return writeTorchFile(words.at(2), readTorchFile(words.at(1)).root);
  if (command == "floats") return writeAsFloats(readStateDict(words.at(1)), words.at(2));
  if (command == "damage") return damage(words.at(1), words.at(2));
  if (command != "curves") throw std::invalid_argument("unknown command " + command);
  std::int64_t step = std::stoll(words.at(2));
  EventFile file(words.at(1), step);
  for (std::size_t i = 3; i < words.size(); ++i) {
    file.addScalars(step++, {{"train/loss", std::stod(words[i])}, {std::string(200, 'x'), 1}});
  }
}

}  // namespace
}  // namespace trainyard::formats

int main(int count, char** words) {
  try {
    trainyard::formats::run({words + 1, words + count});
  } catch (const std::runtime_error& error) {
    std::cerr << error.what() << "\n";
    return dynamic_cast<const std::system_error*>(&error) ? 2 : 1;
  }
}
