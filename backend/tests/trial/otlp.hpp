// Just enough protobuf for the trial lab's OTLP lines, so that it needs no library.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>

namespace otlp {

using Bytes = std::string;

enum SpanKind : char { kInternal = 1, kServer = 2, kClient = 3 };

// A length-delimited field. Its number is below 16, and its body under 16 KiB.
inline Bytes field(int number, const Bytes& body) {
  const size_t size = body.size();
  Bytes head{static_cast<char>(number << 3 | 2)};
  if (size >= 128) head += static_cast<char>(size % 128 + 128);
  head += static_cast<char>(size >= 128 ? size / 128 : size);
  return head + body;
}

inline Bytes fixed64(int number, std::uint64_t value) {
  Bytes bytes{static_cast<char>(number << 3 | 1)};
  for (int shift = 0; shift < 64; shift += 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

inline Bytes attribute(int number, const Bytes& key, const Bytes& text) {
  return field(number, field(1, key) + field(2, field(1, text)));
}

inline std::string base64(const Bytes& bytes) {
  constexpr char kDigits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t bit = 0; bit < 8 * bytes.size(); bit += 6) {
    const auto byte = [&](size_t i) { return static_cast<unsigned char>(bytes[bit / 8 + i]); };
    text += kDigits[(byte(0) << 8 | byte(1)) >> (10 - bit % 8) & 63];
  }
  return text + std::string(-text.size() % 4, '=');
}

// The three signals nest alike: a request holds resources, then scopes, then items.
inline void write(const char* signal, const Bytes& run_id, const char* service, const Bytes& item) {
  const Bytes resource =
      attribute(1, "service.instance.id", run_id) + attribute(1, "service.name", service);
  const Bytes request = field(1, field(1, resource) + field(2, field(2, item)));
  std::printf(R"({"type":"otlp","signal":"%s","data":"%s"})"
              "\n",
              signal, base64(request).c_str());
}

// Each id is one byte, repeated. A parent of 0 is none.
inline Bytes span(char trace, char id, char parent, const char* name, SpanKind kind, int start_us,
                  int end_us) {
  return field(1, Bytes(16, trace)) + field(2, Bytes(8, id)) +
         field(4, Bytes(parent ? 8 : 0, parent)) + field(5, name) + Bytes{6 << 3, kind} +
         fixed64(7, 1000 * start_us) + fixed64(8, 1000 * end_us);
}

inline void write_call(const Bytes& run_id) {
  write("metrics", run_id, "fast", field(1, "ringside.server.requests"));
  write("traces", run_id, "fast", span(0x11, 3, 2, "handler", kInternal, 140, 150));
  write("traces", run_id, "generator",
        span(0x11, 1, 0, "Echo", kClient, 100, 220) + attribute(9, "ringside.row", "fast"));
  write("traces", run_id, "fast", span(0x11, 2, 1, "Echo", kServer, 130, 190));
  write("logs", run_id, "lab", field(5, field(1, "started")));
}

inline void write_root_span(const Bytes& run_id) {
  write("traces", run_id, "lab", span(0x22, 9, 0, "run trial", kInternal, 0, 1000));
}

}  // namespace otlp
