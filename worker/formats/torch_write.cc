#include <algorithm>
#include <map>
#include <tuple>

#include "worker/formats/pickle.h"
#include "worker/formats/torch_file.h"
#include "worker/formats/torch_names.h"
#include "worker/formats/zip.h"

namespace trainyard::formats {
namespace {

using enum Opcode;

class Pickler {
 public:
  explicit Pickler(const TorchValue& root) {
    emit(Protocol, 2);
    add(root);
    emit(Stop);
  }

  ZipEntries entries() const {
    ZipEntries all{{"archive/data.pkl", pickle_}, {"archive/byteorder", "little"}, {"archive/version", "3\n"}};
    for (std::size_t key = 0; key < storages_.size(); ++key) {
      all.emplace_back("archive/data/" + std::to_string(key), storages_[key]);
    }
    return all;
  }

 private:
  template <typename... Bytes>
  void emit(Bytes... bytes) {
    put<std::uint8_t>(pickle_, bytes...);
  }

  void add(const TorchValue& any) {
    std::visit([this](const auto& value) { add(value); }, any.value);
  }

  void add(std::monostate) { emit(None); }
  void add(bool flag) { emit(flag ? True : False); }

  void add(std::int64_t number) {
    emit(Long, sizeof number);
    put<std::int64_t>(pickle_, number);
  }

  void add(double number) {
    emit(Float);
    put<std::uint64_t>(pickle_, __builtin_bswap64(std::bit_cast<std::uint64_t>(number)));
  }

  void add(std::string_view text) {
    emit(Unicode);
    put<std::uint32_t>(pickle_, text.size());
    pickle_ += text;
  }

  void add(const TorchValue::List& list) {
    emit(EmptyList, Mark);
    for (const TorchValue& item : list) add(item);
    emit(Appends);
  }

  void add(const TorchValue::Dict& dict) {
    emit(EmptyDict, Mark);
    for (const auto& [key, value] : dict) {
      add(key);
      add(value);
    }
    emit(SetItems);
  }

  void add(const StoredTensor& tensor) {
    std::vector<std::int64_t> strides(tensor.shape.size(), 1);
    for (std::size_t axis = strides.size(); axis-- > 1;) {
      strides[axis - 1] = strides[axis] * std::max<std::int64_t>(tensor.shape[axis], 1);
    }
    addGlobal(kRebuildTensor);
    emit(Mark);
    addStorage(tensor);
    add(std::int64_t{0});
    addTuple(tensor.shape);
    addTuple(strides);
    emit(False);
    addGlobal(kOrderedDict);
    emit(EmptyTuple, Reduce, Tuple, Reduce);
  }

  void addStorage(const StoredTensor& tensor) {
    using namespace std::string_view_literals;
    const auto* storage = std::ranges::find(kStorageClasses, tensor.dtype, &StorageClass::dtype);
    if (storage == std::end(kStorageClasses) || byteSize(tensor.dtype, tensor.shape) != tensor.bytes.size()) {
      throw std::invalid_argument("a tensor of " + tensor.dtype + " has no storage class, or does not fit its shape");
    }
    const auto [key, fresh] = keys_.try_emplace({tensor.bytes.data(), tensor.bytes.size(), storage}, storages_.size());
    if (fresh) storages_.push_back(tensor.bytes);
    emit(Mark);
    add("storage"sv);
    addGlobal(storage->name);
    add(std::to_string(key->second));
    add("cpu"sv);
    add(static_cast<std::int64_t>(tensor.bytes.size() / byteSize(tensor.dtype, {})));
    emit(Tuple, PersistentId);
  }

  void addTuple(const std::vector<std::int64_t>& numbers) {
    emit(Mark);
    for (const std::int64_t number : numbers) add(number);
    emit(Tuple);
  }

  void addGlobal(std::string_view name) {
    emit(Global);
    pickle_.append(name).push_back('\n');
  }

  std::string pickle_;
  std::vector<std::string_view> storages_;
  std::map<std::tuple<const char*, std::size_t, const StorageClass*>, std::size_t> keys_;
};

}  // namespace

void writeTorchFile(const std::filesystem::path& path, const TorchValue& root) {
  writeZip(path, Pickler(root).entries());
}

}  // namespace trainyard::formats
