// Refuses the system calls that would lead around the other layers.

#include <fcntl.h>
#include <linux/fs.h>
#include <linux/fsverity.h>
#include <linux/ioprio.h>
#include <linux/sockios.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include <memory>

#include "worker/sandbox/layers_linux.hpp"

namespace traygrid::sandbox {
namespace {

constexpr scmp_datum_t int_bits = 0xffff'ffff;  // The kernel ignores the rest of such an argument.
constexpr scmp_datum_t socket_type_bits = 0xf;

scmp_arg_cmp argument_is(unsigned place, scmp_datum_t value, scmp_datum_t bits = int_bits) {
  return {place, SCMP_CMP_MASKED_EQ, bits, value};
}

scmp_arg_cmp argument_is_not(unsigned place, scmp_datum_t value) { return {place, SCMP_CMP_NE, value, 0}; }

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

  // The call succeeds, and does nothing.
  void ignore(int call) { refuse(call, {}, 0); }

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

// In each of these calls, process 0 is the caller.
void protect_others_priority(Filter& filter) {
  filter.refuse(SCMP_SYS(setpriority), {argument_is_not(0, PRIO_PROCESS)});
  filter.refuse(SCMP_SYS(ioprio_set), {argument_is_not(0, IOPRIO_WHO_PROCESS)});
  for (const int call : {SCMP_SYS(setpriority), SCMP_SYS(ioprio_set)})
    filter.refuse(call, {argument_is_not(1, 0)});
  for (const int call : {SCMP_SYS(sched_setscheduler), SCMP_SYS(sched_setparam), SCMP_SYS(sched_setattr)})
    filter.refuse(call, {argument_is_not(0, 0)});
}

// Landlock does this itself only from Linux 6.12 on. The owner of a descriptor is signalled too.
void signal_only_oneself(Filter& filter) {
  const auto self = static_cast<scmp_datum_t>(::getpid());
  for (const int call :
       {SCMP_SYS(kill), SCMP_SYS(tgkill), SCMP_SYS(rt_sigqueueinfo), SCMP_SYS(rt_tgsigqueueinfo)})
    filter.refuse(call, {argument_is_not(0, self)});
  for (const int call : {SCMP_SYS(tkill), SCMP_SYS(pidfd_send_signal)}) filter.refuse(call);
  for (const scmp_datum_t command : {F_SETOWN, F_SETOWN_EX})
    filter.refuse(SCMP_SYS(fcntl), {argument_is(1, command)});
  for (const scmp_datum_t command : {FIOSETOWN, SIOCSPGRP})
    filter.refuse(SCMP_SYS(ioctl), {argument_is(1, command)});
}

// Landlock guards a file's bytes, but not what is said about it. A filter cannot tell whose file is meant.
void protect_attributes_of_files(Filter& filter) {
  for (const int call : {SCMP_SYS(chmod),        SCMP_SYS(fchmod),
                         SCMP_SYS(fchmodat),     SCMP_SYS(chown),
                         SCMP_SYS(fchown),       SCMP_SYS(lchown),
                         SCMP_SYS(fchownat),     SCMP_SYS(utime),
                         SCMP_SYS(utimes),       SCMP_SYS(futimesat),
                         SCMP_SYS(utimensat),    SCMP_SYS(setxattr),
                         SCMP_SYS(lsetxattr),    SCMP_SYS(fsetxattr),
                         SCMP_SYS(removexattr),  SCMP_SYS(lremovexattr),
                         SCMP_SYS(fremovexattr), SCMP_SYS(getxattr),
                         SCMP_SYS(lgetxattr),    SCMP_SYS(listxattr),
                         SCMP_SYS(llistxattr),   SCMP_SYS(inotify_add_watch),
                         SCMP_SYS(fanotify_mark)})
    filter.refuse(call);
  for (const scmp_datum_t command :
       {FS_IOC_SETFLAGS, FS_IOC_FSSETXATTR, FS_IOC_SETVERSION, FS_IOC_ENABLE_VERITY})
    filter.refuse(SCMP_SYS(ioctl), {argument_is(1, command)});
  // Newer kernels have further calls of these kinds, from fchmodat2 on. All processors number them alike.
  constexpr int first_recent_call = 452;
  constexpr int end_of_common_calls = 512;
  for (int call = first_recent_call; call < end_of_common_calls; ++call) filter.deny_knowing({call});
}

// What namespaces would have kept apart, as far as a call's arguments tell. Our own apps can do without more
// than the programs of a command can.
void stand_in_for_namespaces(Filter& filter, const Policy& policy) {
  protect_others_priority(filter);
  if (!policy.runs_programs) {
    signal_only_oneself(filter);
    protect_attributes_of_files(filter);
  }
  if (!policy.network) filter.refuse(SCMP_SYS(socket), {argument_is_not(0, AF_UNIX)});
  filter.deny_knowing({SCMP_SYS(shmget), SCMP_SYS(shmat), SCMP_SYS(shmctl), SCMP_SYS(msgget),
                       SCMP_SYS(msgsnd), SCMP_SYS(msgrcv), SCMP_SYS(msgctl), SCMP_SYS(semget),
                       SCMP_SYS(semop), SCMP_SYS(semtimedop), SCMP_SYS(semctl), SCMP_SYS(mq_unlink)});
  filter.refuse(SCMP_SYS(kill), {argument_is(0, int_bits)});  // To every process at once.
  filter.refuse(SCMP_SYS(prlimit64), {argument_is_not(0, 0), argument_is_not(2, 0)});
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
  // A pack stays on its cores. MPI and OpenMP bind their threads, and would fail if that were refused.
  filter.ignore(SCMP_SYS(sched_setaffinity));
  restrict_local_sockets(filter, local_sockets);
  if (policy.method == Method::landlock) stand_in_for_namespaces(filter, policy);
  filter.enforce();
}

}  // namespace traygrid::sandbox
