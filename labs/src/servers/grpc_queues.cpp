// The completion-queue API: we own the threads, and each call is a state machine that they step.
#include <grpcpp/alarm.h>
#include <pthread.h>

#include <atomic>
#include <deque>
#include <thread>

#include "base/host.hpp"
#include "ringside/v1/echo.grpc.pb.h"
#include "servers/grpc.hpp"
#include "servers/grpc_host.hpp"
#include "telemetry/echo_timer.hpp"

namespace ringside {
namespace {

// A call that arrives while none is posted waits in a list that all queues share, under a lock.
constexpr unsigned kPostedCallsPerQueue = 64;

struct Queue {
  v1::Echo::AsyncService& service;
  Wait wait;
  ServerMeters* meters;
  std::unique_ptr<grpc::ServerCompletionQueue> events;
  std::atomic<unsigned> live_calls{0};
};

// A call owns itself. Its address is the tag of its one operation in flight.
class Call : NonMovable {
 public:
  static void post(Queue& queue) {
    ++queue.live_calls;
    auto* call = new Call(queue);
    queue.service.RequestEcho(&call->context_, &call->request_, &call->responder_,
                              queue.events.get(), queue.events.get(), call);
  }

  // region: state-machine
  // `ok` is about this operation alone. False may mean shutdown, or a client that left.
  void step(bool ok) {
    if (state_ == State::posted && ok) {
      post(queue_);  // Someone has to be ready for the next call.
      handle();
    } else if (state_ == State::waiting) {
      answer();
    } else {  // Answered, or never matched with a call.
      retire();
    }
  }
  // endregion: state-machine

 private:
  enum class State : std::uint8_t { posted, waiting, answered };

  explicit Call(Queue& queue) : queue_(queue) {}

  void handle() {
    timer_ = EchoTimer(queue_.meters);
    response_.set_payload(request_.payload());
    if (queue_.wait == Wait::alarm) {
      state_ = State::waiting;
      const auto due = std::chrono::system_clock::now() + kHandlerWait;
      alarm_.emplace().Set(queue_.events.get(), due, this);
      return;
    }
    if (queue_.wait == Wait::sleep) std::this_thread::sleep_for(kHandlerWait);  // The mistake.
    answer();
  }

  void answer() {
    timer_.stop();
    state_ = State::answered;  // First: another thread may get the completion at once.
    responder_.Finish(response_, grpc::Status::OK, this);
  }

  void retire() {
    Queue& queue = queue_;
    delete this;
    if (--queue.live_calls == 0) queue.live_calls.notify_all();
  }

  Queue& queue_;
  State state_ = State::posted;
  EchoTimer timer_;
  grpc::ServerContext context_;
  v1::EchoRequest request_;
  v1::EchoResponse response_;
  grpc::ServerAsyncResponseWriter<v1::EchoResponse> responder_{&context_};
  std::optional<grpc::Alarm> alarm_;
};

void work(Queue& queue) {
  ::pthread_setname_np(::pthread_self(), "queue-worker");
  // region: loop
  void* tag = nullptr;
  bool ok = false;
  // Next returns false only when the queue is both shut down and empty.
  while (queue.events->Next(&tag, &ok)) static_cast<Call*>(tag)->step(ok);
  // endregion: loop
}

}  // namespace

Queues Queues::per_core() { return {.count = static_cast<unsigned>(allowed_cpus().size())}; }

void serve_grpc_queues(const ServerContext& context, Queues shape, Wait wait) {
  enable_health_and_reflection();
  v1::Echo::AsyncService service;
  grpc::ServerBuilder builder;
  builder.RegisterService(&service);
  std::deque<Queue> queues;
  for (unsigned i = 0; i < shape.count; ++i)
    queues.emplace_back(service, wait, context.meters, builder.AddCompletionQueue());
  GrpcHost host(builder, context);

  std::vector<std::thread> workers;
  for (Queue& queue : queues) {
    for (unsigned i = 0; i < kPostedCallsPerQueue; ++i) Call::post(queue);
    for (unsigned i = 0; i < shape.threads_each; ++i) workers.emplace_back(work, std::ref(queue));
  }

  // region: shutdown
  host.serve_and_shut_down();  // 1. The server. Posted calls come back with `ok` false.
  for (Queue& queue : queues) {
    // 2. The calls. One that is still alive may yet start an operation.
    while (const unsigned live = queue.live_calls) queue.live_calls.wait(live);
    queue.events->Shutdown();  // 3. The queue, which now takes no more.
  }
  for (std::thread& worker : workers) worker.join();  // 4. The threads that drained it.
  // endregion: shutdown
}

}  // namespace ringside
