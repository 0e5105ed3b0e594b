#include "operator/kube/work_queue.h"

#include <gtest/gtest.h>

#include <thread>

namespace trainyard::kube {
namespace {

using namespace std::chrono_literals;

std::string takeIn(WorkQueue& queue, WorkQueue::Clock::duration delay) {
  return queue.tryTake(WorkQueue::Clock::now() + delay).value_or("nothing");
}

TEST(WorkQueue, MergesDuplicatesAtTheEarliestTime) {
  WorkQueue queue;
  queue.add("a", 5h);
  queue.add("b", 2h);
  queue.add("a", 1h);
  queue.add("a", 3h);
  EXPECT_EQ(takeIn(queue, 0h), "nothing");
  EXPECT_EQ(takeIn(queue, 9h), "a");
  queue.done("a");
  EXPECT_EQ(takeIn(queue, 9h), "b");
  EXPECT_EQ(takeIn(queue, 9h), "nothing");
}

TEST(WorkQueue, AKeyAddedWhileHeldWaitsForItsHolder) {
  WorkQueue queue;
  queue.add("a");
  EXPECT_EQ(takeIn(queue, 0h), "a");
  queue.add("a");
  EXPECT_EQ(takeIn(queue, 1h), "nothing");
  queue.done("a");
  EXPECT_EQ(takeIn(queue, 0h), "a");
}

TEST(WorkQueue, FailuresBackOffUntilASuccess) {
  WorkQueue queue;
  EXPECT_EQ(queue.failed("a"), 20ms);
  EXPECT_EQ(queue.failed("a"), 40ms);
  for (int i = 0; i < 100; ++i) queue.failed("a");
  EXPECT_EQ(queue.failed("a"), 15s);
  EXPECT_EQ(takeIn(queue, 1h), "a");
  queue.done("a");
  EXPECT_EQ(queue.failed("a"), 20ms);
}

TEST(WorkQueue, AWaitingThreadIsWokenByAnEarlierKeyAndByAStop) {
  WorkQueue queue;
  queue.add("late", 1h);
  std::string first;
  std::jthread taker([&](const std::stop_token& stop) { first = queue.take(stop).value_or(""); });
  queue.add("soon", 5ms);
  taker.join();
  EXPECT_EQ(first, "soon");
  const std::jthread stopped([&](const std::stop_token& stop) { EXPECT_FALSE(queue.take(stop)); });
}

}  // namespace
}  // namespace trainyard::kube
