#include "worker/comm/nccl/nccl.h"

#include <nccl.h>

#include <string>
#include <utility>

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

ncclUniqueId shareId(Rendezvous& rendezvous, const Group& group) {
  ncclUniqueId id{};
  if (group.rank == 0) {
    require(ncclGetUniqueId(&id));
    rendezvous.set("nccl/" + group.name, {id.internal, sizeof id.internal});
  }
  rendezvous.get("nccl/" + group.name).copy(id.internal, sizeof id.internal);
  return id;
}

ncclDataType_t typeOf(const Tensor& tensor) { return tensor.dtype == backend::DType::F64 ? ncclDouble : ncclFloat; }

class NcclCollectives final : public Collectives {
 public:
  NcclCollectives(cuda::CudaBackend& backend, Rendezvous& rendezvous, Group group, Fatal fatal)
      : group_(std::move(group)),
        compute_(backend.stream()),
        stream_(cuda::makeStream(cuda::Priority::Highest)),
        handOver_(cuda::makeEvent()),
        watchdog_(backend.index(), rendezvous.world().peerTimeout, fatal) {
    const ncclUniqueId id = shareId(rendezvous, group_);
    watchdog_.begin();
    require(ncclCommInitRank(&communicator_, group_.size, id, group_.rank));
    watchdog_.endAfter(stream_.get());
    watchdog_.setHealthCheck([this] { requireHealthy(communicator_); });
  }

  void startSum(const Tensor& tensor) override {
    require(ncclAllReduce(tensor.data, tensor.data, tensor.size(), typeOf(tensor), ncclSum, communicator_, start()));
  }

  void startSumOfParts(const Tensor& tensor) override {
    const Tensor part = ownPart(tensor);
    require(ncclReduceScatter(tensor.data, part.data, part.size(), typeOf(tensor), ncclSum, communicator_, start()));
  }

  void startGather(const Tensor& tensor) override {
    const Tensor part = ownPart(tensor);
    require(ncclAllGather(part.data, tensor.data, part.bytes(), ncclUint8, communicator_, start()));
  }

  void startBroadcast(const Tensor& tensor) override {
    require(ncclBroadcast(tensor.data, tensor.data, tensor.bytes(), ncclUint8, 0, communicator_, start()));
  }

  void startExchange(int peer, const Tensor& send, const Tensor& receive) override {
    cudaStream_t stream = start();
    require(ncclGroupStart());
    if (send) require(ncclSend(send.data, send.bytes(), ncclUint8, peer, communicator_, stream));
    if (receive) require(ncclRecv(receive.data, receive.bytes(), ncclUint8, peer, communicator_, stream));
    require(ncclGroupEnd());
  }

  void finish() override {
    if (std::exchange(started_, false)) follow(compute_, stream_.get());
    if (!capturing()) watchdog_.endAfter(compute_);
  }

 private:
  Tensor ownPart(const Tensor& tensor) const {
    const std::int64_t size = tensor.size() / group_.size;
    return tensor.view(group_.rank * size, 1, size);
  }

  // An event in a graph cannot be asked whether it has happened, so nothing is watched meanwhile.
  bool capturing() const {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    cuda::check(cudaStreamIsCapturing(compute_, &status), "ordering a collective");
    return status != cudaStreamCaptureStatusNone;
  }

  // The stream for an operation that follows the backend's so far.
  cudaStream_t start() {
    if (!capturing()) watchdog_.begin();
    started_ = true;
    follow(stream_.get(), compute_);
    return stream_.get();
  }

  void follow(cudaStream_t later, cudaStream_t earlier) {
    cuda::check(cudaEventRecord(handOver_.get(), earlier), "ordering a collective");
    cuda::check(cudaStreamWaitEvent(later, handOver_.get()), "ordering a collective");
  }

  Group group_;
  cudaStream_t compute_;
  cuda::Stream stream_;
  cuda::Event handOver_;
  bool started_ = false;
  // Ends with the process. Freeing it would wait for peers that may have gone, and for the backend's graphs.
  ncclComm_t communicator_ = nullptr;
  Watchdog watchdog_;  // last, so that it stops first
};

}  // namespace

std::unique_ptr<Collectives> connectNccl(cuda::CudaBackend& backend, Rendezvous& rendezvous, const Group& group,
                                         Fatal fatal) {
  return std::make_unique<NcclCollectives>(backend, rendezvous, group, fatal);
}

}  // namespace trainyard::comm
