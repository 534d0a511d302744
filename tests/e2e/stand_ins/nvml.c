// NVIDIA's management library as it is under Windows' display model, which gives no memory for each process.
//
// The owner's program holds 5 GiB of each of two cards. A pack is on the second too, beside which that program takes 60 %.
#include <stdio.h>
#include <unistd.h>

enum { owners_process = 1 };

struct Process {
  unsigned pid;
  unsigned long long bytes;
  unsigned instances[2];
};

struct Sample {
  unsigned pid;
  unsigned long long microseconds;
  unsigned percents[4];
};

int nvmlInit_v2(void) { return 0; }

int nvmlDeviceGetCount_v2(unsigned* count) {
  *count = 2;
  return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned index, size_t* card) {
  *card = index;
  return 0;
}

int nvmlDeviceGetUUID(size_t card, char* uuid, unsigned room) { return snprintf(uuid, room, "GPU-%zu", card) < 0; }

int nvmlDeviceGetUtilizationRates(size_t card, unsigned* percents) {
  percents[0] = card == 0 ? 3 : 100;
  return 0;
}

int nvmlDeviceGetMemoryInfo(size_t card, unsigned long long* total_free_and_used) {
  total_free_and_used[2] = (5ULL + card) << 30;
  return 0;
}

int nvmlDeviceGetComputeRunningProcesses_v2(size_t card, unsigned* count, struct Process* processes) {
  processes[0] = (struct Process){owners_process, ~0ULL};
  processes[1] = (struct Process){getpid(), ~0ULL};
  *count = 1 + card;
  return 0;
}

int nvmlDeviceGetProcessUtilization(size_t card, struct Sample* samples, unsigned* count, unsigned long long since) {
  samples[0] = (struct Sample){owners_process, since, {60}};
  samples[1] = (struct Sample){getpid(), since, {90}};
  *count = 2 * card;
  return 0;
}
