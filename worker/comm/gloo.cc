#include "worker/comm/gloo.h"

#include <gloo/allgather.h>
#include <gloo/allreduce.h>
#include <gloo/broadcast.h>
#include <gloo/rendezvous/context.h>
#include <gloo/transport/tcp/device.h>
#include <gloo/types.h>
#include <sched.h>

#include <condition_variable>
#include <csignal>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "worker/comm/peer_lost.h"
#include "worker/comm/shared_sum.h"

namespace trainyard::comm {
namespace {

using backend::Tensor;

class StoreAdapter final : public gloo::rendezvous::Store {
 public:
  StoreAdapter(Rendezvous& rendezvous, const Group& group)
      : rendezvous_(rendezvous), prefix_("gloo/" + group.name + "/") {}

  void set(const std::string& key, const std::vector<char>& data) override {
    rendezvous_.set(prefix_ + key, {data.begin(), data.end()});
  }
  std::vector<char> get(const std::string& key) override {
    const std::string value = rendezvous_.get(prefix_ + key);
    return {value.begin(), value.end()};
  }
  using Store::wait;
  void wait(const std::vector<std::string>& keys) override {
    for (const std::string& key : keys) get(key);
  }

 private:
  Rendezvous& rendezvous_;
  std::string prefix_;
};

// Gloo's messages start with a place in its source, as in "[./gloo/transport/tcp/pair.cc:598] ".
PeerLost peerLost(const gloo::IoException& error) {
  const std::string message = error.what();
  const std::size_t end = message.find("] ");
  return PeerLost(message.starts_with('[') && end != std::string::npos ? message.substr(end + 2) : message);
}

std::shared_ptr<gloo::Context> connectAll(Rendezvous& rendezvous, const Group& group) {
  gloo::transport::tcp::attr address;
  address.iface = processEnvironment("GLOO_SOCKET_IFNAME");
  if (address.iface.empty()) address.hostname = rendezvous.localAddress();
  auto device = gloo::transport::tcp::CreateDevice(address);

  auto context = std::make_shared<gloo::rendezvous::Context>(group.rank, group.size);
  context->setTimeout(rendezvous.world().peerTimeout);
  StoreAdapter store(rendezvous, group);
  try {
    context->connectFullMesh(store, device);
  } catch (const gloo::IoException& error) {
    throw peerLost(error);
  }
  return context;
}

// Threads that start while this exists do not preempt others when they wake. Gloo's event loop spins while a connection
// is locked, so with every core busy it would take the core from the very thread that holds the lock.
class BatchScheduling {
 public:
  BatchScheduling() : changed_(sched_getscheduler(0) == SCHED_OTHER && choose(SCHED_BATCH)) {}
  ~BatchScheduling() {
    if (changed_) choose(SCHED_OTHER);
  }

 private:
  static bool choose(int policy) {
    const sched_param parameters{};
    return sched_setscheduler(0, policy, &parameters) == 0;
  }

  bool changed_;
};

template <typename T>
void add(void* sum, const void* a, const void* b, std::size_t count) {
#pragma omp simd
  for (std::size_t i = 0; i < count; ++i) {
    static_cast<T*>(sum)[i] = static_cast<const T*>(a)[i] + static_cast<const T*>(b)[i];
  }
}

// Gloo's calls block, so a thread of their own lets the backward pass go on meanwhile.
class GlooCollectives final : public Collectives {
 public:
  GlooCollectives(Rendezvous& rendezvous, const Group& group)
      : context_(connectAll(rendezvous, group)),
        shared_(SharedSum::open(rendezvous, group)),
        thread_([this] { work(); }) {}

  ~GlooCollectives() override {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }

  void startSum(const Tensor& tensor) override {
    if (shared_ && tensor.dtype == backend::DType::F32) {
      sharedSums_.emplace_back(tensor.as<float>(), tensor.size());
      return;
    }
    start([this, tensor] { tensor.dtype == backend::DType::F64 ? sum<double>(tensor) : sum<float>(tensor); });
  }

  // Gloo's own needs buffers that stay bound for good.
  void startSumOfParts(const Tensor& tensor) override { startSum(tensor); }

  void startGather(const Tensor& tensor) override {
    start([this, tensor] { gather(tensor); });
  }

  void startBroadcast(const Tensor& tensor) override {
    start([this, tensor] { broadcast(tensor); });
  }

  void startExchange(int peer, const Tensor& send, const Tensor& receive) override {
    start([this, peer, send, receive] { exchange(peer, send, receive); });
  }

  void finish() override {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return done_ == queue_.size(); });
    queue_.clear();
    done_ = 0;
    for (const auto values : sharedSums_) {
      if (!failure_) failure_ = attempt([&] { shared_->sum(values); });
    }
    sharedSums_.clear();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  using Operation = std::function<void()>;

  void start(const Operation& operation) {
    {
      const std::lock_guard lock(mutex_);
      queue_.push_back(operation);
    }
    changed_.notify_all();
  }

  void work() {
    std::unique_lock lock(mutex_);
    while (true) {
      changed_.wait(lock, [&] { return closing_ || done_ < queue_.size(); });
      if (closing_) return;
      if (!failure_) {
        const Operation operation = queue_[done_];
        lock.unlock();
        const std::exception_ptr failure = attempt(operation);
        lock.lock();
        failure_ = failure;
      }
      if (++done_ == queue_.size()) changed_.notify_all();
    }
  }

  static std::exception_ptr attempt(const Operation& operation) {
    try {
      operation();
      return nullptr;
    } catch (const gloo::IoException& error) {
      return std::make_exception_ptr(peerLost(error));
    } catch (...) {
      return std::current_exception();
    }
  }

  template <typename T>
  void sum(const Tensor& tensor) {
    gloo::AllreduceOptions options(context_);
    options.setOutput(tensor.as<T>(), tensor.size());
    options.setReduceFunction(add<T>);
    options.setTag(nextTag_++);
    gloo::allreduce(options);
  }

  void broadcast(const Tensor& tensor) {
    gloo::BroadcastOptions options(context_);
    options.setOutput(tensor.as<std::uint8_t>(), tensor.bytes());
    options.setRoot(0);
    options.setTag(nextTag_++);
    gloo::broadcast(options);
  }

  void gather(const Tensor& tensor) {
    gloo::AllgatherOptions options(context_);
    options.setOutput(tensor.as<std::uint8_t>(), tensor.bytes());
    options.setTag(nextTag_++);
    gloo::allgather(options);
  }

  // Messages between two ranks keep their order, so one slot serves them all.
  void exchange(int peer, const Tensor& send, const Tensor& receive) {
    const gloo::Slot slot = gloo::Slot::build(0x7F, 0);  // Gloo's collectives count their prefixes up from 1
    const auto incoming = receive ? context_->createUnboundBuffer(receive.data, receive.bytes()) : nullptr;
    const auto outgoing = send ? context_->createUnboundBuffer(send.data, send.bytes()) : nullptr;
    if (incoming) incoming->recv(peer, slot);
    if (outgoing) outgoing->send(peer, slot);
    if (incoming) incoming->waitRecv();
    if (outgoing) outgoing->waitSend();
  }

  std::shared_ptr<gloo::Context> context_;
  std::unique_ptr<SharedSum> shared_;
  std::vector<std::span<float>> sharedSums_;  // left for finish(), where the ranks meet anyway
  std::uint32_t nextTag_ = 0;

  std::mutex mutex_;  // guards the members below
  std::condition_variable changed_;
  std::vector<Operation> queue_;
  std::size_t done_ = 0;
  std::exception_ptr failure_;
  bool closing_ = false;

  std::thread thread_;
};

}  // namespace

std::unique_ptr<Collectives> connectGloo(Rendezvous& rendezvous, const Group& group) {
  std::signal(SIGPIPE, SIG_IGN);
  const BatchScheduling forNewThreads;
  return std::make_unique<GlooCollectives>(rendezvous, group);
}

}  // namespace trainyard::comm
