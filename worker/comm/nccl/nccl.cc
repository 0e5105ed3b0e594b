#include "worker/comm/nccl/nccl.h"

#include <nccl.h>

#include <string>

#include "worker/comm/nccl/watchdog.h"
#include "worker/comm/peer_lost.h"

namespace trainyard::comm {
namespace {

namespace cuda = backend::cuda;
using backend::Tensor;

void require(ncclResult_t result) {
  if (result == ncclSuccess) return;
  std::string text = std::string("NCCL: ") + ncclGetErrorString(result);
  if (const std::string detail = ncclGetLastError(nullptr); !detail.empty()) text += ": " + detail;
  if (result == ncclRemoteError) throw PeerLost(text);
  throw std::runtime_error(text);
}

// Once the ranks are connected, a failed system call is one on a peer's socket.
void requireHealthy(ncclComm_t communicator) {
  ncclResult_t state = ncclSuccess;
  require(ncclCommGetAsyncError(communicator, &state));
  if (state != ncclInProgress) require(state == ncclSystemError ? ncclRemoteError : state);
}

ncclUniqueId shareId(Rendezvous& rendezvous) {
  ncclUniqueId id{};
  if (rendezvous.world().rank == 0) require(ncclGetUniqueId(&id));
  rendezvous.fromRankZero("nccl", {id.internal, sizeof id.internal}).copy(id.internal, sizeof id.internal);
  return id;
}

class NcclCollectives final : public Collectives {
 public:
  NcclCollectives(cuda::CudaBackend& backend, Rendezvous& rendezvous, Fatal fatal)
      : compute_(backend.stream()),
        stream_(cuda::makeStream(cuda::Priority::Highest)),
        computed_(cuda::makeEvent()),
        watchdog_(backend.index(), rendezvous.world().peerTimeout, fatal) {
    const ncclUniqueId id = shareId(rendezvous);
    watchdog_.begin();
    ncclComm_t communicator = nullptr;
    require(ncclCommInitRank(&communicator, rendezvous.world().size, id, rendezvous.world().rank));
    communicator_.reset(communicator);
    watchdog_.endAfter(stream_.get());
    watchdog_.setHealthCheck([communicator] { requireHealthy(communicator); });
  }

  void startSum(const Tensor& tensor) override {
    followCompute();
    const ncclDataType_t type = tensor.dtype == backend::DType::F64 ? ncclDouble : ncclFloat;
    require(ncclAllReduce(tensor.data, tensor.data, tensor.size(), type, ncclSum, communicator_.get(), stream_.get()));
  }

  void startBroadcast(const Tensor& tensor) override {
    followCompute();
    require(ncclBroadcast(tensor.data, tensor.data, tensor.bytes(), ncclUint8, 0, communicator_.get(), stream_.get()));
  }

  void finish() override {
    cuda::check(cudaStreamWaitEvent(compute_, watchdog_.endAfter(stream_.get())), "ending a collective");
  }

 private:
  void followCompute() {
    watchdog_.begin();
    cuda::check(cudaEventRecord(computed_.get(), compute_), "starting a collective");
    cuda::check(cudaStreamWaitEvent(stream_.get(), computed_.get()), "starting a collective");
  }

  cudaStream_t compute_;
  cuda::Stream stream_;
  cuda::Event computed_;
  // Aborted rather than destroyed, which would wait for peers that may have gone.
  cuda::Owned<ncclComm_t, ncclCommAbort> communicator_;
  Watchdog watchdog_;  // last, so that it stops first
};

}  // namespace

std::unique_ptr<Collectives> connectNccl(cuda::CudaBackend& backend, Rendezvous& rendezvous, Fatal fatal) {
  return std::make_unique<NcclCollectives>(backend, rendezvous, fatal);
}

}  // namespace trainyard::comm
