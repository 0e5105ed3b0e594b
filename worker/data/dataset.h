#pragma once

#include <cstdint>
#include <filesystem>

#include "worker/data/idx.h"

namespace trainyard::data {

enum class Split { Train, Test };

// Images and their labels.
struct Dataset {
  IdxFile images;
  IdxFile labels;

  std::int64_t size() const { return images.count; }

  // Tells data sets apart without reading a large one whole: a checksum of the labels and the first MiB of images.
  std::uint32_t fingerprint() const;
};

// Finds a split's two files in a folder by their names, as in train-images-idx3-ubyte.gz and t10k-labels-idx1-ubyte.
// Throws, naming the folder or file.
Dataset readDataset(const std::filesystem::path& folder, Split split);

}  // namespace trainyard::data
