#include "datasets/src/planetoid/download.h"

#include <curl/curl.h>
#include <openssl/sha.h>

#include <algorithm>
#include <array>
#include <memory>
#include <new>

#include "gnn/internal/base/check.h"

namespace gnn::detail {
namespace {

// Short, so that a machine behind a firewall that drops packets learns it soon.
constexpr std::chrono::milliseconds kConnectTimeout = std::chrono::seconds(10);

// Returning another count than was given makes libcurl stop with CURLE_WRITE_ERROR.
size_t append_to_body(char* bytes, size_t /*always 1*/, size_t count, void* destination) noexcept {
  auto& body = *static_cast<std::string*>(destination);
  if (count > kMaxDownloadBytes - body.size()) return 0;
  try {
    body.append(bytes, count);
  } catch (const std::bad_alloc&) {
    return 0;
  }
  return count;
}

std::string sha256_hex(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data());
  std::string hex;
  for (const unsigned char byte : digest) hex += fmt::format("{:02x}", byte);
  return hex;
}

}  // namespace

std::string download(const std::string& url, std::string_view sha256,
                     std::chrono::milliseconds timeout) {
  std::string body;
  std::array<char, CURL_ERROR_SIZE> reason{};
  const std::unique_ptr<CURL, void (*)(CURL*)> curl(curl_easy_init(), curl_easy_cleanup);
  GNN_CHECK(curl, url, "libcurl could not start");
  const auto set = [&](CURLoption option, auto value) {
    const CURLcode code = curl_easy_setopt(curl.get(), option, value);
    GNN_CHECK(code == CURLE_OK, url, "{}", curl_easy_strerror(code));
  };
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 5L);
  set(CURLOPT_FAILONERROR, 1L);
  set(CURLOPT_NOSIGNAL, 1L);
  set(CURLOPT_TIMEOUT_MS, static_cast<long>(timeout.count()));
  set(CURLOPT_CONNECTTIMEOUT_MS, static_cast<long>(std::min(timeout, kConnectTimeout).count()));
  set(CURLOPT_ERRORBUFFER, reason.data());
  set(CURLOPT_WRITEFUNCTION, append_to_body);
  set(CURLOPT_WRITEDATA, &body);

  const CURLcode code = curl_easy_perform(curl.get());
  GNN_CHECK(code != CURLE_WRITE_ERROR, url, "is too large: the limit is {} bytes",
            kMaxDownloadBytes);
  GNN_CHECK(code == CURLE_OK, url, "{}",
            reason[0] != '\0' ? reason.data() : curl_easy_strerror(code));
  GNN_CHECK(sha256.empty() || sha256_hex(body) == sha256, url, "has SHA-256 {}, and should have {}",
            sha256_hex(body), sha256);
  return body;
}

}  // namespace gnn::detail
