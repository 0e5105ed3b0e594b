// What torch.save calls things in a pickle, as "module\nname".
#pragma once

#include <string_view>

namespace trainyard::formats {

constexpr std::string_view kRebuildTensor = "torch._utils\n_rebuild_tensor_v2";

struct StorageClass {
  std::string_view name;
  std::string_view dtype;
};

constexpr StorageClass kStorageClasses[] = {{"torch\nFloatStorage", "F32"}, {"torch\nDoubleStorage", "F64"},
                                            {"torch\nHalfStorage", "F16"},  {"torch\nBFloat16Storage", "BF16"},
                                            {"torch\nLongStorage", "I64"},  {"torch\nIntStorage", "I32"},
                                            {"torch\nShortStorage", "I16"}, {"torch\nCharStorage", "I8"},
                                            {"torch\nByteStorage", "U8"},   {"torch\nBoolStorage", "BOOL"}};

}  // namespace trainyard::formats
