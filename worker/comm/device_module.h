// What the worker gets from libtrainyard-cuda.so. CUDA's libraries take hundreds of MiB and most machines lack them,
// so the program does not link them: it loads this module when a GPU is asked for.
#pragma once

#include <exception>
#include <memory>

#include "worker/backend/backend.h"
#include "worker/comm/collectives.h"
#include "worker/comm/rendezvous.h"

namespace trainyard::comm {

// Reports an error and ends the process, from any thread.
using Fatal = void (*)(const std::exception& error);

struct DeviceModule {
  const char* version;
  std::unique_ptr<backend::Backend> (*openBackend)(int localRank);
  // `backend` is one from openBackend. A lost peer can leave the caller blocked in the driver, where no exception
  // reaches it; `fatal` is called then.
  std::unique_ptr<Collectives> (*connect)(backend::Backend& backend, Rendezvous& rendezvous, const Group& group,
                                          Fatal fatal);
};

// The name of the module's one export, a DeviceModule.
constexpr const char* kDeviceModuleSymbol = "trainyardDeviceModule";

}  // namespace trainyard::comm
