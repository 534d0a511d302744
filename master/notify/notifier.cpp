#include "master/notify/notifier.hpp"

#include "common/log.hpp"
#include "master/notify/courier.hpp"
#include "master/notify/mail_allowance.hpp"
#include "master/notify/messages.hpp"

namespace traygrid::notify {
namespace {

using namespace std::chrono_literals;
using store::Notice;
using store::Recipient;

constexpr auto time_between_looks = 500ms;
constexpr std::chrono::seconds shortest_delay = 1s;
constexpr std::chrono::seconds longest_delay = 15min;
constexpr std::size_t most_under_way = 4 * max_targets;
constexpr std::int64_t most_mailed_singly = 5;  // If more notices are due at once, one mail lists them all.

// One message to a recipient, from its start until what came of it is stored.
struct Delivery {
  std::vector<Notice> due;
  std::size_t carried = 1;  // The message tells of so many of those.
  std::optional<Receipt> receipt;
};

class Notifier {
 public:
  Notifier(const Settings& settings, std::string grid_url, Coordinator& coordinator, store::Readers& readers)
      : settings_(settings), grid_url_(std::move(grid_url)), coordinator_(coordinator), readers_(readers) {}

  void run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      attempt([&] { store_receipts(); });
      attempt([&] { start_deliveries(); });
      courier_.run(time_between_looks, stop);
    }
    attempt([&] { store_receipts(); });
  }

 private:
  void attempt(const std::function<void()>& step) try { step(); } catch (const std::exception& error) {
    if (std::exchange(last_complaint_, error.what()) != error.what())
      log::warn("cannot send notices just now: {}", error.what());
  }

  void start_deliveries() {
    for (const Recipient& recipient : readers_.ask(store::due_recipients, max_targets)) {
      if (deliveries_.size() == most_under_way) return;
      if (!deliveries_.contains(recipient)) attempt([&] { start_delivery(recipient); });
    }
  }

  void start_delivery(const Recipient& recipient) {
    Delivery delivery{readers_.ask(store::due_notices, recipient)};
    if (delivery.due.empty()) return;
    if (const auto refusal = refusal_of(recipient.target)) {
      delivery.carried = delivery.due.size();
      delivery.receipt = {Receipt::Kind::refused, *refusal};
    } else if (!is_mail(recipient.target)) {
      courier_.post(recipient.target, webhook_body(delivery.due.front(), grid_url_), receiver_for(recipient));
    } else if (!send_mail(recipient, delivery)) {
      return;
    }
    deliveries_[recipient] = std::move(delivery);
  }

  // The admin may have changed the rule since the job was submitted.
  std::optional<std::string> refusal_of(const std::string& target) const try {
    if (settings_.policy.admit({target}) == std::vector{target}) return std::nullopt;
    return "the stored target is damaged";
  } catch (const Error& error) {
    return error.what();
  }

  // False if the mail must wait.
  bool send_mail(const Recipient& recipient, Delivery& delivery) {
    const auto now = MailAllowance::Clock::now();
    MailAllowance& allowance = allowances_[recipient.owner];
    if (allowance.mails_left(now) == 0) {
      coordinator_.write(store::hold_mail, recipient.owner,
                         "its owner has had many mails sent, so it waits for others",
                         allowance.time_to_next(now));
      return false;
    }
    if (std::ssize(delivery.due) > std::min(most_mailed_singly, allowance.mails_left(now)))
      delivery.carried = delivery.due.size();
    Mail mail = mail_about(std::span(delivery.due).first(delivery.carried), grid_url_);
    mail.from = settings_.mail_server.from;
    mail.to = address_of(recipient.target);
    courier_.send(mail, receiver_for(recipient));
    allowance.spend(now);
    return true;
  }

  Courier::Done receiver_for(const Recipient& recipient) {
    return [this, recipient](Receipt receipt) {
      if (is_mail(recipient.target) && receipt.kind == Receipt::Kind::failed)
        allowances_[recipient.owner].refund();
      deliveries_.at(recipient).receipt = std::move(receipt);
    };
  }

  // While the database takes no writes, a delivery stays in memory, and so its message is not sent again.
  void store_receipts() {
    const auto has_ended = [](const auto& entry) { return entry.second.receipt.has_value(); };
    if (std::ranges::none_of(deliveries_, has_ended)) return;
    coordinator_.write([&](store::Database& database) {
      for (const auto& [recipient, delivery] : deliveries_) {
        if (delivery.receipt) store_receipt(database, recipient.target, delivery);
      }
    });
    for (const auto& [recipient, delivery] : deliveries_) {
      if (delivery.receipt) log_problem(recipient.target, delivery);
    }
    std::erase_if(deliveries_, has_ended);
  }

  // A receiver that is away would fail all its notices alike, so they all wait.
  void store_receipt(store::Database& database, const std::string& target, const Delivery& delivery) const {
    const auto& [kind, problem] = *delivery.receipt;
    const std::size_t count = kind == Receipt::Kind::failed ? delivery.due.size() : delivery.carried;
    for (const Notice& notice : std::span(delivery.due).first(count)) {
      if (kind == Receipt::Kind::delivered) {
        store::note_delivery(database, target, notice);
      } else if (is_last_try(notice, kind)) {
        store::give_up(database, target, notice, problem);
      } else {
        const auto so_far = std::chrono::ceil<std::chrono::seconds>(notice.failing_for);
        store::try_again(database, target, notice, problem,
                         std::clamp(so_far, shortest_delay, longest_delay));
      }
    }
  }

  bool is_last_try(const Notice& notice, Receipt::Kind kind) const {
    return kind == Receipt::Kind::refused || notice.failing_for >= settings_.retry_for;
  }

  // The log has a notice's first failure and its last.
  void log_problem(const std::string& target, const Delivery& delivery) const {
    const Notice& notice = delivery.due.front();
    const auto& [kind, problem] = *delivery.receipt;
    const bool is_last = is_last_try(notice, kind);
    if (kind == Receipt::Kind::delivered || !(is_last || notice.failing_for == 0s)) return;
    log::warn("cannot tell {} of job {}, and {}: {}", without_secret(target), notice.job.id,
              is_last ? "gave up" : "will try again", problem);
  }

  const Settings& settings_;
  std::string grid_url_;
  Coordinator& coordinator_;
  store::Readers& readers_;
  std::map<Recipient, Delivery> deliveries_;
  std::map<std::string, MailAllowance> allowances_;
  std::string last_complaint_;
  Courier courier_{settings_};
};

}  // namespace

std::jthread keep_notifying(const Settings& settings, const std::string& grid_url, Coordinator& coordinator,
                            store::Readers& readers) {
  auto notifier = std::make_unique<Notifier>(settings, grid_url, coordinator, readers);
  return std::jthread([notifier = std::move(notifier)](const std::stop_token& stop) { notifier->run(stop); });
}

}  // namespace traygrid::notify
