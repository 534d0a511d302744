/* A plug-in in plain C that misbehaves on request. It has two packs. Macros change what it says of itself. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <traygrid/plugin.h>
#include <unistd.h>

#ifndef NAME
#define NAME "unruly"
#endif
#ifndef VERSION
#define VERSION 1
#endif
#ifndef OPTION
#define OPTION "peek"
#endif

enum { BULK_BYTES = 300000 }; /* Too many to travel inside a message. */

static int is_asked(const tg_host* host, tg_step* step, const char* option, const char* deed) {
  return strcmp(host->value(step, TG_OPTION, option, 0), deed) == 0;
}

static void misbehave(const tg_host* host, tg_step* step, const char* option) {
  if (is_asked(host, step, option, "crash")) {
    signal(SIGSEGV, SIG_DFL); /* A sanitizer would take it for a finding. */
    *(volatile int*)8 = 0;
  }
  if (is_asked(host, step, option, "exit")) _exit(0);
  while (is_asked(host, step, option, "hang")) pause();
}

static tg_status plan(void* instance, const tg_host* host, tg_step* step) {
  misbehave(host, step, "planning");
  if (strcmp(host->value(step, TG_FACT, "round", 0), "1") != 0)
    return host->add_output(step, "said", "a") || host->add_output(step, "said", "b") ||
           host->add_output(step, "bulk", "a.f32");
  return host->add_pack(step) || host->instruct(step, "file", "a") || host->pack_reads(step, NULL, 0, 0) ||
         host->add_pack(step) || host->instruct(step, "file", "b");
}

static tg_status compute(void* instance, const tg_host* host, tg_step* step) {
  misbehave(host, step, "computing");
  const char* input = host->value(step, TG_OPTION, "data", 1);
  char text[32];
  if (input != NULL && host->read(step, TG_INPUT, input, 0, text, 1) != TG_OK) return TG_BAD_INPUT;

  const char* file = host->value(step, TG_INSTRUCTION, "file", 0);
  const char* peek = host->value(step, TG_OPTION, OPTION, 0);
  const int is_serial = strcmp(host->value(step, TG_FACT, "backend", 0), "serial") == 0;
  static float bulk[BULK_BYTES / sizeof(float)];
  bulk[0] = is_serial ? 1.0F : (is_asked(host, step, "computing", "differ") ? 1.01F : 1.00001F);
  snprintf(text, sizeof text, "%s.f32", file);
  if (host->append(step, text, bulk, sizeof bulk) != TG_OK) return TG_FAILED;
  snprintf(text, sizeof text, "%s%d%s ", file, VERSION, peek != NULL && access(peek, R_OK) == 0 ? "!" : "");
  return host->append(step, file, text, strlen(text));
}

#define DEED(name) \
  { sizeof(tg_option), TG_CHOICE, 0, name, NULL, "what to do", "well", "well|crash|exit|hang|differ" }
static const tg_option planning = DEED("planning");
static const tg_option computing = DEED("computing");
static const tg_option peek = {sizeof(tg_option), TG_TEXT, 0, OPTION, "PATH", "a file to look for"};
static const tg_option data = {sizeof(tg_option),   TG_FILES, TG_POSITIONAL, "data", NULL,
                               "the second is read"};
static const tg_option* const options[] = {&planning, &computing, &peek, &data, NULL};

const tg_plugin* traygrid_plugin(void) {
  static tg_plugin plugin = {.size = sizeof plugin,
                             .name = NAME,
                             .version = VERSION,
                             .summary = "Misbehave on request",
                             .options = options,
                             .timeout_seconds = 0.3,
                             .plan = plan,
                             .compute = compute};
  /* So that it can be published, and yet be too new for a worker. */
  plugin.interface_version = TG_INTERFACE_VERSION + (getenv("UNRULY_FROM_THE_FUTURE") != NULL);
  return &plugin;
}
