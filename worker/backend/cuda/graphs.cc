#include "worker/backend/cuda/graphs.h"

#include <algorithm>

namespace trainyard::backend::cuda {
namespace {

// Ends the capture when it goes, so that an exception leaves the stream usable. A try block would unwind even for an
// exception that nothing catches.
class Capture {
 public:
  using Graph = Owned<cudaGraph_t, cudaGraphDestroy>;

  // The relaxed mode lets the work allocate, and other threads ask after their events.
  explicit Capture(cudaStream_t stream) : stream_(stream) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed), "capturing a graph");
  }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  ~Capture() {
    cudaGraph_t graph = nullptr;
    if (!ended_ && cudaStreamEndCapture(stream_, &graph) == cudaSuccess) cudaGraphDestroy(graph);
  }

  Graph end() {
    ended_ = true;
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream_, &graph), "capturing a graph");
    return Graph(graph);
  }

 private:
  cudaStream_t stream_;
  bool ended_ = false;
};

}  // namespace

void Graphs::run(const std::vector<std::int64_t>& key, const std::function<void()>& work) {
  const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& old) { return old.key == key; });
  if (found == entries_.end()) {
    work();
    entries_.push_front({key});
    if (entries_.size() > kMostKeys) entries_.pop_back();  // CUDA lets a running graph finish
    return;
  }
  entries_.splice(entries_.begin(), entries_, found);
  if (!found->graph) found->graph = capture(work);
  check(cudaGraphLaunch(found->graph.get(), stream_), "replaying a graph");
}

Graphs::Executable Graphs::capture(const std::function<void()>& work) {
  Capture capture(stream_);
  work();
  cudaGraphExec_t executable = nullptr;
  // Without the flag, the collectives would lose their stream's priority.
  check(cudaGraphInstantiateWithFlags(&executable, capture.end().get(), cudaGraphInstantiateFlagUseNodePriority),
        "preparing a graph");
  return Executable(executable);
}

}  // namespace trainyard::backend::cuda
