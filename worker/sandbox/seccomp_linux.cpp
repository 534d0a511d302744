// Refuses the system calls that would lead around the other layers.

#include <fcntl.h>
#include <seccomp.h>
#include <sys/socket.h>

#include <memory>

#include "worker/sandbox/layers_linux.hpp"

namespace traygrid::sandbox {
namespace {

constexpr scmp_datum_t int_bits = 0xffff'ffff;  // The kernel ignores the rest of such an argument.
constexpr scmp_datum_t socket_type_bits = 0xf;

scmp_arg_cmp argument_is(unsigned place, scmp_datum_t value, scmp_datum_t bits = int_bits) {
  return {place, SCMP_CMP_MASKED_EQ, bits, value};
}

class Filter {
 public:
  Filter() {
    check(rules_ ? 0 : -ENOMEM);
    // Older kernels would otherwise turn off speculation, at a cost to every computation.
    ::seccomp_attr_set(rules_.get(), SCMP_FLTATR_CTL_SSB, 1);
  }

  void refuse(int call, std::initializer_list<scmp_arg_cmp> when = {}, int error = EPERM) {
    check(::seccomp_rule_add_array(rules_.get(), SCMP_ACT_ERRNO(error), call, when.size(), when.begin()));
  }

  // Libraries then take an older way.
  void deny_knowing(std::initializer_list<int> calls) {
    for (const int call : calls) refuse(call, {}, ENOSYS);
  }

  void enforce() { check(::seccomp_load(rules_.get())); }

 private:
  static void check(int result) {
    if (result < 0) throw unavailable("cannot filter system calls: {}", std::strerror(-result));
  }

  std::unique_ptr<void, void (*)(void*)> rules_{::seccomp_init(SCMP_ACT_ALLOW), ::seccomp_release};
};

void restrict_local_sockets(Filter& filter, LocalSockets local_sockets) {
  if (local_sockets == LocalSockets::allowed) return;
  // A datagram can be sent anywhere without connecting.
  for (const int call : {SCMP_SYS(socket), SCMP_SYS(socketpair)}) {
    for (const scmp_datum_t type : {SOCK_DGRAM, SOCK_RAW})
      filter.refuse(call, {argument_is(0, AF_UNIX), argument_is(1, type, socket_type_bits)});
  }
  if (local_sockets == LocalSockets::unconnected) return filter.refuse(SCMP_SYS(connect));
  filter.refuse(SCMP_SYS(socket), {argument_is(0, AF_UNIX)});
}

// What namespaces would have kept apart, as far as a call's arguments tell.
void stand_in_for_namespaces(Filter& filter, const Policy& policy) {
  if (!policy.network) filter.refuse(SCMP_SYS(socket), {{0, SCMP_CMP_NE, AF_UNIX, 0}});
  filter.deny_knowing({SCMP_SYS(shmget), SCMP_SYS(shmat), SCMP_SYS(shmctl), SCMP_SYS(msgget),
                       SCMP_SYS(msgsnd), SCMP_SYS(msgrcv), SCMP_SYS(msgctl), SCMP_SYS(semget),
                       SCMP_SYS(semop), SCMP_SYS(semtimedop), SCMP_SYS(semctl), SCMP_SYS(mq_unlink)});
  filter.refuse(SCMP_SYS(kill), {argument_is(0, int_bits)});  // To every process at once.
  filter.refuse(SCMP_SYS(prlimit64), {{0, SCMP_CMP_NE, 0, 0}, {2, SCMP_CMP_NE, 0, 0}});
  if (landlock_version() > 2) return;
  // That version lets a file be truncated that may not be written.
  filter.deny_knowing({SCMP_SYS(truncate), SCMP_SYS(openat2)});
  for (const scmp_datum_t mode : {O_RDONLY, O_ACCMODE}) {
    filter.refuse(SCMP_SYS(open), {argument_is(1, O_TRUNC | mode, O_TRUNC | O_ACCMODE)});
    filter.refuse(SCMP_SYS(openat), {argument_is(2, O_TRUNC | mode, O_TRUNC | O_ACCMODE)});
  }
}

}  // namespace

void restrict_calls(const Policy& policy, LocalSockets local_sockets) {
  Filter filter;
  // The owner's keys follow a process into any namespace, and a ring's work passes no filter.
  filter.deny_knowing({SCMP_SYS(keyctl), SCMP_SYS(add_key), SCMP_SYS(request_key), SCMP_SYS(io_uring_setup),
                       SCMP_SYS(bpf), SCMP_SYS(perf_event_open), SCMP_SYS(syslog)});
  filter.refuse(SCMP_SYS(socket), {argument_is(0, AF_VSOCK)});
  restrict_local_sockets(filter, local_sockets);
  if (policy.method == Method::landlock) stand_in_for_namespaces(filter, policy);
  filter.enforce();
}

}  // namespace traygrid::sandbox
