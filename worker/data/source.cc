#include "worker/data/source.h"

namespace trainyard::data {

Stream streamOf(const Files& files,
                const std::function<ReadSample(const std::filesystem::path&, const std::stop_token&)>& openFile,
                std::shared_ptr<const Collator> collator) {
  const auto open = [=](const std::stop_token& stop) -> ReadSample {
    return [=, next = std::size_t{0}, read = ReadSample()](Sample& sample) mutable {
      while (!read || !read(sample)) {
        read = nullptr;
        if (next == files.size()) return false;
        read = openFile(files[next++], stop);
      }
      return true;
    };
  };
  return {files, open, std::move(collator)};
}

}  // namespace trainyard::data
