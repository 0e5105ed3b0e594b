#include "worker/data/dataset.h"

#include <algorithm>
#include <set>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include "common/text.h"
#include "worker/formats/gzip.h"

namespace trainyard::data {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kFingerprintedBytes = 1 << 20;
constexpr std::size_t kLongestListing = 200;

std::set<std::string> namesIn(const fs::path& folder) {
  std::error_code error;
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder, error)) {
    if (std::string name = entry.path().filename(); !name.starts_with('.')) names.insert(std::move(name));
  }
  if (error) throw std::system_error(error, "cannot read the data folder " + folder.string());
  return names;
}

fs::path findFile(const fs::path& folder, Split split, const std::string& kind) {
  const auto names = namesIn(folder);
  const auto stems = split == Split::Train ? std::vector{"train-" + kind} : std::vector{"t10k-" + kind, "test-" + kind};
  std::vector<std::string> matches;
  for (const std::string& name : names) {
    const bool named =
        std::any_of(stems.begin(), stems.end(), [&](auto& stem) { return name.find(stem) != name.npos; });
    const bool plain = name.ends_with("ubyte");
    const bool onlyGzipped = name.ends_with("ubyte.gz") && !names.contains(fs::path(name).stem());
    if (named && (plain || onlyGzipped)) matches.push_back(name);
  }
  if (matches.size() == 1) return folder / matches[0];
  if (matches.size() > 1) {
    throw std::runtime_error(folder.string() + " holds several data sets (" +
                             shorten(join(matches, ", "), kLongestListing) + "); keep one in a folder");
  }
  const std::string listing = shorten(join({names.begin(), names.end()}, ", "), kLongestListing);
  throw std::runtime_error(folder.string() + " has no file named like " + stems[0] +
                           (kind == "images" ? "-idx3" : "-idx1") + "-ubyte, gzipped or not (it holds " +
                           (names.empty() ? "nothing" : listing) + ")" +
                           (split == Split::Test ? "; add it, or remove `evaluation`" : ""));
}

}  // namespace

std::uint32_t Dataset::fingerprint() const {
  return checksum(images.values.first(std::min(images.values.size(), kFingerprintedBytes)), checksum(labels.values));
}

Dataset readDataset(const fs::path& folder, Split split) {
  Dataset dataset{readIdx(findFile(folder, split, "images")), readIdx(findFile(folder, split, "labels"))};
  if (dataset.labels.itemSize != 1 || dataset.labels.count != dataset.size()) {
    throw std::runtime_error(dataset.labels.path.string() + " has " + std::to_string(dataset.labels.values.size()) +
                             " labels; expected one for each of the " + std::to_string(dataset.size()) + " images in " +
                             dataset.images.path.filename().string());
  }
  return dataset;
}

}  // namespace trainyard::data
