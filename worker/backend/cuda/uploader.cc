#include "worker/backend/cuda/uploader.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace trainyard::backend::cuda {

Uploader::Uploader(cudaStream_t stream) : stream_(stream), ring_(allocatePinned(kSlots * kSlotBytes)) {
  for (Event& event : copied_) event = makeEvent();
}

void Uploader::upload(const void* host, void* device, std::size_t bytes) {
  if (isCapturing(stream_)) throw std::logic_error("an upload cannot be replayed");
  for (std::size_t done = 0; done < bytes; done += kSlotBytes, next_ = (next_ + 1) % kSlots) {
    const std::size_t size = std::min(kSlotBytes, bytes - done);
    char* slot = static_cast<char*>(ring_.get()) + next_ * kSlotBytes;
    check(cudaEventSynchronize(copied_[next_].get()), "computing");
    std::memcpy(slot, static_cast<const char*>(host) + done, size);
    check(cudaMemcpyAsync(static_cast<char*>(device) + done, slot, size, cudaMemcpyHostToDevice, stream_), "uploading");
    check(cudaEventRecord(copied_[next_].get(), stream_), "uploading");
  }
}

}  // namespace trainyard::backend::cuda
