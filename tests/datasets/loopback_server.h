#pragma once

#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <functional>
#include <string>
#include <system_error>
#include <thread>
#include <utility>

namespace gnn::io_testing {

/// An HTTP server on a free port of 127.0.0.1.
class LoopbackServer {
 public:
  /// Gives the raw response for a path. If that is empty, the client is left waiting.
  using Handler = std::function<std::string(const std::string& path)>;

  static std::string response(const std::string& status, const std::string& body = {}) {
    return "HTTP/1.1 " + status +
           "\r\nConnection: close\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n" +
           body;
  }

  explicit LoopbackServer(Handler handler)
      : handler_(std::move(handler)), listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) {
    sockaddr_in address{};
    address.sin_family = AF_INET;
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    socklen_t size = sizeof(address);
    auto* generic = reinterpret_cast<sockaddr*>(&address);
    if (bind(listener_, generic, size) != 0 || listen(listener_, 8) != 0 ||
        getsockname(listener_, generic, &size) != 0) {
      throw std::system_error(errno, std::generic_category(), "loopback server");
    }
    url_ = "http://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
    thread_ = std::thread([this] {
      for (int client = 0; (client = accept(listener_, nullptr, nullptr)) >= 0; close(client)) {
        serve(client);
      }
    });
  }

  ~LoopbackServer() {
    shutdown(listener_, SHUT_RDWR);  // makes accept() fail
    thread_.join();
    close(listener_);
  }

  const std::string& url() const { return url_; }
  int num_requests() const { return num_requests_; }

 private:
  void serve(int client) {
    std::string request;
    char byte = 0;
    while (!request.ends_with("\r\n\r\n")) {
      if (recv(client, &byte, 1, 0) != 1) return;
      request += byte;
    }
    ++num_requests_;
    const size_t path = request.find(' ') + 1;
    const std::string reply = handler_(request.substr(path, request.find(' ', path) - path));
    if (reply.empty()) {
      recv(client, &byte, 1, 0);  // until the client hangs up
    } else {
      send(client, reply.data(), reply.size(), MSG_NOSIGNAL);
    }
  }

  Handler handler_;
  int listener_;
  std::string url_;
  std::atomic<int> num_requests_ = 0;
  std::thread thread_;
};

}  // namespace gnn::io_testing
