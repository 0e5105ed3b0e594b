#include "worker/comm/nccl/nccl.h"

using trainyard::backend::Backend;
using trainyard::backend::cuda::CudaBackend;
using trainyard::comm::DeviceModule;
using trainyard::comm::Fatal;
using trainyard::comm::Group;
using trainyard::comm::Rendezvous;

extern "C" const DeviceModule trainyardDeviceModule = {
    .version = TRAINYARD_VERSION,
    .openBackend = [](int localRank) -> std::unique_ptr<Backend> { return std::make_unique<CudaBackend>(localRank); },
    .connect = [](Backend& backend, Rendezvous& rendezvous, const Group& group,
                  Fatal fatal) { return connectNccl(dynamic_cast<CudaBackend&>(backend), rendezvous, group, fatal); },
};
