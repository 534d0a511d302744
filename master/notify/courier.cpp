#include "master/notify/courier.hpp"

#include <curl/curl.h>

#include <array>

#include "common/base/error.hpp"
#include "common/text/printable.hpp"

namespace traygrid::notify {
namespace {

using Kind = Receipt::Kind;

constexpr long patience_seconds = 20;

std::size_t give_mail(char* buffer, std::size_t size, std::size_t count, void* unsent) {
  std::string_view& rest = *static_cast<std::string_view*>(unsent);
  const std::size_t given = rest.copy(buffer, size * count);
  rest.remove_prefix(given);
  return given;
}

// A reply's status says all that we need, so the transfer ends where its body begins.
std::size_t refuse_body(char* /*piece*/, std::size_t /*size*/, std::size_t /*count*/, void* /*nothing*/) {
  return 0;
}

Receipt web_receipt(long status, const std::string& error) {
  if (status < 200) return {Kind::failed, error};
  if (status < 300) return {};
  if (status < 400)
    return {Kind::refused, fmt::format("it answered HTTP {}, and redirects are not followed", status)};
  const bool may_pass = status >= 500 || status == 408 || status == 429;
  return {may_pass ? Kind::failed : Kind::refused, fmt::format("it answered HTTP {}", status)};
}

// The replies from 550 on refuse the address or the mail. An admin can mend the others, such as a wrong
// login.
Receipt mail_receipt(CURLcode result, long reply, const std::string& error) {
  if (result == CURLE_OK) return {};
  const char* const way_out = result == CURLE_USE_SSL_FAILED ? " (see the master's --mail-tls)" : "";
  return {reply >= 550 && result != CURLE_USE_SSL_FAILED ? Kind::refused : Kind::failed,
          reply >= 400 ? fmt::format("the mail server answered {}: {}{}", reply, error, way_out)
                       : fmt::format("the mail server did not take it: {}{}", error, way_out)};
}

}  // namespace

struct Courier::Transfer {
  std::string body;
  Done done;
  bool is_mail = false;
  std::string_view unsent;
  std::array<char, CURL_ERROR_SIZE> error{};
  // It holds a request's headers, or a mail's recipient.
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> list{nullptr, curl_slist_free_all};
  std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle{curl_easy_init(), curl_easy_cleanup};

  void set(CURLoption option, auto value) const {
    if (const CURLcode result = curl_easy_setopt(handle.get(), option, value); result != CURLE_OK)
      throw unavailable("libcurl cannot be set up: {}", curl_easy_strerror(result));
  }

  void add_to_list(const std::string& line) { list.reset(curl_slist_append(list.release(), line.c_str())); }

  Receipt receipt(CURLcode result) const {
    long reply = 0;
    curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &reply);
    std::string cause = printable(error.front() != '\0' ? error.data() : curl_easy_strerror(result));
    if (result == CURLE_PEER_FAILED_VERIFICATION) cause += " (see the master's --notify-ca-bundle)";
    return is_mail ? mail_receipt(result, reply, cause) : web_receipt(reply, cause);
  }
};

Courier::Courier(const Settings& settings) : settings_(settings) {
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  if (initialised != CURLE_OK) throw unavailable("libcurl cannot start: {}", curl_easy_strerror(initialised));
  multi_ = {curl_multi_init(), curl_multi_cleanup};
}

// libcurl takes leave of a mail server, and would wait for a silent one until the message's time is up.
Courier::~Courier() {
  for (const auto& [handle, transfer] : transfers_) {
    curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, 1L);
    curl_multi_remove_handle(multi_.get(), handle);
  }
}

void Courier::post(const std::string& url, std::string json, Done done) {
  auto transfer = prepare(url, std::move(json), std::move(done));
  transfer->add_to_list("Content-Type: application/json");
  transfer->add_to_list("Expect:");
  transfer->set(CURLOPT_HTTPHEADER, transfer->list.get());
  transfer->set(CURLOPT_USERAGENT, "Traygrid");
  transfer->set(CURLOPT_POSTFIELDS, transfer->body.c_str());
  start(std::move(transfer));
}

void Courier::send(const Mail& mail, Done done) {
  const MailServer& server = settings_.mail_server;
  auto transfer = prepare(server.url, format_mail(mail), std::move(done));
  transfer->is_mail = true;
  transfer->unsent = transfer->body;
  transfer->add_to_list(mail.to);
  transfer->set(CURLOPT_MAIL_RCPT, transfer->list.get());
  transfer->set(CURLOPT_MAIL_FROM, mail.from.c_str());
  transfer->set(CURLOPT_USE_SSL, static_cast<long>(server.needs_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
  transfer->set(CURLOPT_UPLOAD, 1L);
  transfer->set(CURLOPT_READFUNCTION, give_mail);
  transfer->set(CURLOPT_READDATA, &transfer->unsent);
  if (!server.user.empty()) {
    transfer->set(CURLOPT_USERNAME, server.user.c_str());
    transfer->set(CURLOPT_PASSWORD, server.password.c_str());
  }
  start(std::move(transfer));
}

void Courier::run(std::chrono::milliseconds time, const std::stop_token& stop) {
  using std::chrono::steady_clock;
  const std::stop_callback wake(stop, [this] { curl_multi_wakeup(multi_.get()); });
  const auto deadline = steady_clock::now() + time;
  while (!finish_transfers() && !stop.stop_requested()) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now());
    if (left.count() <= 0) return;
    curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(left.count()), nullptr);
  }
}

// As in all of Traygrid, only HTTPS goes through the proxy that the environment names.
std::unique_ptr<Courier::Transfer> Courier::prepare(const std::string& url, std::string body, Done done) {
  auto transfer = std::make_unique<Transfer>();
  transfer->body = std::move(body);
  transfer->done = std::move(done);
  const std::string& pem = settings_.authorities_pem;
  curl_blob authorities{const_cast<char*>(pem.data()), pem.size(), CURL_BLOB_NOCOPY};
  if (!pem.empty()) transfer->set(CURLOPT_CAINFO_BLOB, &authorities);
  if (!url.starts_with("https:")) transfer->set(CURLOPT_PROXY, "");
  transfer->set(CURLOPT_URL, url.c_str());
  transfer->set(CURLOPT_TIMEOUT, patience_seconds);
  transfer->set(CURLOPT_NOSIGNAL, 1L);
  transfer->set(CURLOPT_FORBID_REUSE, 1L);
  transfer->set(CURLOPT_ERRORBUFFER, transfer->error.data());
  transfer->set(CURLOPT_WRITEFUNCTION, refuse_body);
  return transfer;
}

void Courier::start(std::unique_ptr<Transfer> transfer) {
  CURL* const handle = transfer->handle.get();
  if (const CURLMcode result = curl_multi_add_handle(multi_.get(), handle); result != CURLM_OK)
    throw unavailable("libcurl cannot begin: {}", curl_multi_strerror(result));
  transfers_[handle] = std::move(transfer);
}

// Does all that can be done without waiting. True if a transfer has ended.
bool Courier::finish_transfers() {
  int count = 0;
  curl_multi_perform(multi_.get(), &count);
  bool has_finished_any = false;
  while (const CURLMsg* const message = curl_multi_info_read(multi_.get(), &count)) {
    const auto transfer = std::move(transfers_.extract(message->easy_handle).mapped());
    Receipt receipt = transfer->receipt(message->data.result);
    curl_multi_remove_handle(multi_.get(), transfer->handle.get());
    transfer->done(std::move(receipt));
    has_finished_any = true;
  }
  return has_finished_any;
}

}  // namespace traygrid::notify
