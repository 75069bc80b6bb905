#include "check/classic_bugs.hpp"

#include <algorithm>
#include <array>

namespace ringside {
namespace {

constexpr std::string_view kOnSends = "/08-io-latency/rings/#a-send-may-be-short";
constexpr std::string_view kOnBuffers = "/08-io-latency/rings/#a-buffer-belongs-to-its-request";
constexpr std::string_view kOnAccepting = "/08-io-latency/rings/#accepting";
constexpr std::string_view kOnHazards = "/08-io-latency/tuning/#four-new-hazards";

constexpr ClassicBug kUnreachable{
    "unreachable", "Clients cannot connect.",
    "Listen on 127.0.0.1 or on every address, and keep accepting for as long as you run.",
    kOnAccepting};
constexpr ClassicBug kNoEcho{
    "no-echo", "A message does not come back.",
    "Send back each byte as it arrives, without waiting for a whole line. With a ring, check that "
    "every request is submitted.",
    "/08-io-latency/rings/#the-loop"};
constexpr ClassicBug kNotAnEcho{
    "not-an-echo", "The reply is not the message.",
    "Send back exactly the bytes that arrived, and no more. They are not "
    "text, and may hold any value.",
    "/08-io-latency/rings/#a-whole-server"};
constexpr ClassicBug kStopsReceiving{
    "stops-receiving", "A connection stops being served after some messages.",
    "Queue the next receive when a send completes. With provided buffers, give each one back.",
    "/08-io-latency/rings/#a-whole-server"};
constexpr ClassicBug kOneClient{
    "one-client", "Only one client is served at a time.",
    "Accept again as soon as an accept completes, and never block on one connection.",
    kOnAccepting};
constexpr ClassicBug kLeak{"leaked-connection", "A connection is leaked when its client closes.",
                           "A receive that gives 0 is the end of the stream. Close the socket.",
                           "/09-networking/in-cpp/#the-close_wait-leak"};
constexpr ClassicBug kEarlyClose{
    "early-close", "A connection is closed with replies still unsent.",
    "At the end of the stream, finish sending what you have, and then close.", kOnHazards};
constexpr ClassicBug kShortSend{
    "short-send", "Bytes are lost after a short send.",
    "A send may take fewer bytes than you offer, or none. Send the rest before anything else.",
    kOnSends};
constexpr ClassicBug kResent{"resent", "Bytes are sent twice.",
                             "After a short send, go on from the first byte that it did not take.",
                             kOnSends};
constexpr ClassicBug kOvertaking{
    "overtaking", "Bytes come back out of order.",
    "Keep one send in flight on each socket, and queue the rest in order.", kOnHazards};
constexpr ClassicBug kBufferReused{
    "buffer-reused", "A buffer is reused or freed while a request still has it.",
    "Give each request memory of its own, and leave that alone until its completion.", kOnBuffers};
constexpr ClassicBug kBlocks{
    "blocks", "A client that does not read holds up the others.",
    "Never wait for one send, and do not let one client keep every buffer.", kOnSends};
constexpr ClassicBug kNoBackPressure{
    "no-back-pressure", "A client that does not read can fill the server's memory.",
    "Stop receiving from a client once enough is waiting to be sent to it.", kOnHazards};
constexpr ClassicBug kGoesSilent{
    "goes-silent", "A connection goes silent under load.",
    "Arm a multishot request again whenever a completion lacks IORING_CQE_F_MORE. With "
    "edge-triggered epoll, read until there is nothing left, and go on when there is room to send.",
    kOnHazards};
constexpr ClassicBug kDropsClient{
    "drops-client", "A healthy client is disconnected under load.",
    "ENOBUFS and EAGAIN mean that there is no room just now. Try again when there is.", kOnHazards};
constexpr ClassicBug kFullQueue{
    "full-queue", "The server ends when many requests are ready at once.",
    "io_uring_get_sqe gives null when the submission queue is full. Also, a wait fails with EINTR "
    "after a pause, and must be tried again.",
    "/08-io-latency/rings/#the-ring-is-a-resource"};
constexpr ClassicBug kCrash{"crash", "The server ends while it has clients.",
                            "A failed receive or send should end only that client's connection.",
                            "/08-io-latency/rings/#errors-are-return-values"};
constexpr ClassicBug kSigpipe{"sigpipe", "A client that has left kills the server.",
                              "Send with MSG_NOSIGNAL, or ignore SIGPIPE.",
                              "/09-networking/in-cpp/#options"};
constexpr ClassicBug kUnbatched{
    "unbatched", "Each echo costs too many system calls.",
    "Handle every completion that is ready, and then submit all the new requests in one call.",
    "/08-io-latency/rings/#batching-is-the-point"};

struct Reading {
  std::string_view case_id;  // Empty for any case.
  Symptom symptom;
  const ClassicBug* fault;
};

// The first that fits is taken.
constexpr auto kReadings = std::to_array<Reading>({
    {"one-message", Symptom::silent, &kNoEcho},
    {"one-message", Symptom::closed, &kNoEcho},
    {"one-message", Symptom::changed, &kNotAnEcho},
    {"many-messages", Symptom::changed, &kNotAnEcho},
    {"many-messages", Symptom::silent, &kStopsReceiving},
    {"many-messages", Symptom::closed, &kStopsReceiving},
    {"two-clients", Symptom::silent, &kOneClient},
    {"bystander", Symptom::silent, &kBlocks},
    {"half-close", Symptom::closed, &kEarlyClose},
    {"burst", Symptom::ended, &kFullQueue},
    {"", Symptom::refused, &kUnreachable},
    {"", Symptom::silent, &kGoesSilent},
    {"", Symptom::closed, &kDropsClient},
    {"", Symptom::left_open, &kLeak},
    {"", Symptom::lost, &kShortSend},
    {"", Symptom::reordered, &kOvertaking},
    {"", Symptom::repeated, &kResent},
    {"", Symptom::crossed, &kBufferReused},
    {"", Symptom::changed, &kBufferReused},
    {"", Symptom::scribbled, &kBufferReused},
    {"", Symptom::wasteful, &kUnbatched},
    {"", Symptom::unbounded, &kNoBackPressure},
    {"", Symptom::ended, &kCrash},
});

}  // namespace

const ClassicBug& bug_behind(std::string_view case_id, Symptom symptom) {
  const auto fits = [&](const Reading& reading) {
    return reading.symptom == symptom && (reading.case_id.empty() || reading.case_id == case_id);
  };
  return *std::ranges::find_if(kReadings, fits)->fault;
}

const ClassicBug& sigpipe_bug() { return kSigpipe; }

}  // namespace ringside
