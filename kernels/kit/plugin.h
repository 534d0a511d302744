/* The C interface between Traygrid and a plug-in. plugin.hpp wraps it for C++, and docs/plugins.md explains
 * it.
 *
 * It only ever grows: a new version adds members at the end of a struct, constants or facts, and changes
 * nothing. So a Traygrid runs the plug-ins of its own version and of all earlier ones. A
 * constant that it does not know is refused, so none can gain a meaning that a plug-in did not intend.
 *
 * Texts are UTF-8 and end with a zero byte. No exception may pass through any function here. */
#ifndef TRAYGRID_PLUGIN_H
#define TRAYGRID_PLUGIN_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C. */
#include <stdint.h>

#define TG_INTERFACE_VERSION 2

#ifdef __cplusplus
#define TG_LINKAGE extern "C"
#else
#define TG_LINKAGE
#endif
#ifdef _WIN32
#define TG_EXPORT TG_LINKAGE __declspec(dllexport)
#else
#define TG_EXPORT TG_LINKAGE __attribute__((visibility("default")))
#endif

typedef int32_t tg_status;
enum {
  TG_OK = 0,
  TG_BAD_INPUT = 1, /* It would fail anywhere, so it is not tried again. */
  TG_FAILED = 2     /* It may work later, or on another worker. */
};

typedef struct tg_step tg_step; /* One call of `check`, `plan` or `compute`, and valid until that returns. */
typedef struct tg_file tg_file; /* An open file. */
typedef struct tg_buffer tg_buffer; /* Memory on a GPU. */

/* Where a named value comes from. The facts are:
 *   in any step       working_folder, in which the job was submitted;
 *   while planning    round (from 1), state, and the grid's workers, cpus, gpus, link_bytes_per_second,
 *                     pack_seconds, slots and holders. The last two are numbers with spaces between them:
 *                     the members of each Slot, and the worker that holds each shard. A job with a feed
 *                     also has feed_pieces, feed_closed ("true" or "false") and feed_failure;
 *   while computing   backend and threads, and with a GPU also gpu_memory_bytes and gpu_buffer_bytes. */
enum { TG_OPTION = 0, TG_INSTRUCTION = 1, TG_FACT = 2 };

/* Where a named file comes from: the job's inputs, or an earlier step. */
enum { TG_INPUT = 0, TG_MADE = 1 };

enum { TG_NO_ENTRY = 0, TG_FILE_ENTRY = 1, TG_FOLDER_ENTRY = 2 };

/* It is given texts one by one, which are valid during the call. */
typedef void (*tg_taker)(void* data, const char* text);

enum { TG_BUFFER = 0, TG_INT32 = 1, TG_INT64 = 2, TG_FLOAT = 3 };

/* Its type must be exactly that of the kernel's parameter. This struct never grows. */
typedef struct tg_argument {
  int32_t type;
  union {
    tg_buffer* buffer;
    int32_t int32;
    int64_t int64;
    float real;
  } as;
} tg_argument;

/* What Traygrid does for a step. Any thread may call `value`, `last_error` and the functions that look at
 * files or read them; the rest are for the thread that the step was called on. This table stays valid for
 * good. Its functions copy the texts and bytes that they are given. */
typedef struct tg_host {
  uint32_t size; /* Of this struct. */

  /* Why this thread's last call did not return TG_OK. Valid until its next call. */
  const char* (*last_error)(void);
  /* Gives the reason for which the step is about to return another status than TG_OK. */
  void (*set_error)(tg_step* step, const char* message);

  /* As text, or null if there is none. `index` counts the names of a TG_FILES option, and is otherwise 0. A
   * flag that is given is "true". Valid until the step ends. */
  const char* (*value)(tg_step* step, int32_t scope, const char* name, int32_t index);
  tg_status (*file_size)(tg_step* step, int32_t place, const char* name, uint64_t* size);
  tg_status (*read)(tg_step* step, int32_t place, const char* name, uint64_t offset, void* bytes,
                    uint64_t size);
  /* Adds to the end of a file, which the step's first call creates. No two packs of a round may use one name.
   */
  tg_status (*append)(tg_step* step, const char* name, const void* bytes, uint64_t size);

  /* While planning. A plan without packs ends the job. The next three calls concern the last pack added. */
  tg_status (*add_pack)(tg_step* step);
  tg_status (*instruct)(tg_step* step, const char* name, const char* value);
  /* Gives the pack a made file. */
  tg_status (*pack_needs)(tg_step* step, const char* name);
  /* Once this is called, the pack may read only the ranges so named. A null `input` names none. */
  tg_status (*pack_reads)(tg_step* step, const char* input, uint64_t offset, uint64_t size);
  /* The next plan step gets the packs' files, the made files that are kept, and the state. */
  tg_status (*keep)(tg_step* step, const char* name);
  tg_status (*set_state)(tg_step* step, const char* state);
  /* Adds the made file `part` to the end of the job's output `name`. */
  tg_status (*add_output)(tg_step* step, const char* name, const char* part);
  tg_status (*report)(tg_step* step, const char* figure, double value);
  tg_status (*warn)(tg_step* step, const char* message);

  /* While computing. Calls `body` on the pack's threads, with ranges that together are 0 to count - 1. */
  tg_status (*parallel_for)(tg_step* step, int64_t count,
                            void (*body)(void* data, int64_t begin, int64_t end), void* data);

  /* While computing on a GPU. Calls take effect in their order. A buffer may be kept from pack to pack, and
   * is freed by the time that `destroy` returns. */
  tg_status (*gpu_allocate)(tg_step* step, uint64_t size, tg_buffer** buffer);
  void (*gpu_free)(tg_buffer* buffer);
  tg_status (*gpu_write)(tg_buffer* buffer, uint64_t offset, const void* bytes, uint64_t size);
  tg_status (*gpu_read)(tg_buffer* buffer, uint64_t offset, void* bytes, uint64_t size);
  /* With at most 16 arguments, and 65,535 groups along y. */
  tg_status (*gpu_launch)(tg_step* step, const char* kernel, int32_t groups_x, int32_t groups_y,
                          int32_t group_threads, const tg_argument* arguments, int32_t argument_count);

  /* Since version 2. */

  /* An input may stay open from step to step. Any other file is closed before its step ends. */
  tg_status (*open_file)(tg_step* step, int32_t place, const char* name, tg_file** file, uint64_t* size);
  tg_status (*read_file)(tg_file* file, uint64_t offset, void* bytes, uint64_t size);
  void (*close_file)(tg_file* file);
  tg_status (*find_entry)(tg_step* step, int32_t place, const char* name, int32_t* entry);
  /* Gives the names of the files directly in a folder. */
  tg_status (*list_folder)(tg_step* step, int32_t place, const char* folder, tg_taker take, void* data);
  /* Gives the absolute path by which the job's submitter knows a file, or else its name. */
  tg_status (*full_name)(tg_step* step, int32_t place, const char* name, tg_taker take, void* data);
  /* Promises, before its first byte, that no step will read the file `name`, and that it will be the part
   * from `offset` on of one output, which all its parts call `whole`. It may then be written straight there.
   */
  tg_status (*place_in_output)(tg_step* step, const char* name, const char* whole, uint64_t offset);
  /* Hints that later packs will place files in these bytes of the output `whole`. */
  tg_status (*reserve_output)(tg_step* step, const char* whole, uint64_t first, uint64_t end);

  /* While checking: the job will read this file. */
  tg_status (*use_input)(tg_step* step, const char* name);

  /* While planning. The last pack added reads these shards, which are numbered from 0 to 4,095. It is meant
   * for this worker or, with 0, for the one that last read its first shard. One core would take about so
   * long. */
  tg_status (*deal_pack)(tg_step* step, const int32_t* shards, int32_t shard_count, int64_t worker,
                         int32_t on_gpu, double core_seconds);
  /* The most that one of the round's packs takes. */
  tg_status (*need_memory)(tg_step* step, uint64_t bytes);
  /* The least that the outputs will take. A grid without room for them refuses the job at once. */
  tg_status (*expect_output)(tg_step* step, uint64_t bytes);
  /* This plan has no packs, and the next is made once there is news. Piece 7 of a feed is the input named
   * "<piece 7>". */
  tg_status (*wait_for_input)(tg_step* step);
  /* Later plan steps will not open the feed's first `count` pieces. */
  tg_status (*pass_pieces)(tg_step* step, int64_t count);
} tg_host;

enum {
  TG_TEXT = 0,
  TG_NUMBER = 1,
  TG_INTEGER = 2,
  TG_FLAG = 3,
  TG_CHOICE = 4,
  TG_FILE = 5,
  TG_FILES = 6,
  TG_FILE_OR_TEXT = 7, /* It names a file if `check` says that the job reads one of that name. */
  TG_RANGE = 8         /* It is text of the form A:B or A:B:STEP. */
};
enum { TG_POSITIONAL = 1, TG_REQUIRED = 2 };

/* In this struct and the next, 0 or null means none, or the default. */
typedef struct tg_option {
  uint32_t size; /* Of this struct. */
  int32_t type;
  uint32_t flags;
  const char* name;
  const char* placeholder; /* What help shows for the value. */
  const char* help;
  const char* fallback; /* The default, as it would be typed. */
  const char* choices;  /* With '|' between them. */
  double least;         /* Since version 2: a number's bounds, unless both are 0. */
  double most;
} tg_option;

typedef struct tg_plugin {
  uint32_t interface_version; /* TG_INTERFACE_VERSION. */
  uint32_t size;              /* Of this struct. */

  const char* name;
  int32_t version;
  const char* summary;
  const char* example;             /* Whole command lines, with a line end between them. */
  const tg_option* const* options; /* Up to a null. */
  double tolerance;       /* Between two runs' files named *.f32 or *.f64, as a relative norm; 1e-4. */
  double timeout_seconds; /* For each step, unless the job sets its own; 600. */

  /* An instance serves one job on one device, one step at a time. Steps may be repeated or killed. */
  void* (*create)(void);
  void (*destroy)(void* instance);
  tg_status (*plan)(void* instance, const tg_host* host, tg_step* step);
  tg_status (*compute)(void* instance, const tg_host* host, tg_step* step);
  /* Since version 2. It runs before the first plan, and refuses bad input. */
  tg_status (*check)(void* instance, const tg_host* host, tg_step* step);
} tg_plugin;

typedef struct tg_kernels {
  uint32_t size;      /* Of this struct. */
  const char* source; /* For OpenCL. */
  const void* fatbin; /* For CUDA. */
  uint64_t fatbin_size;
} tg_kernels;

/* The plug-in defines this. What it returns stays valid for good. */
TG_EXPORT const tg_plugin* traygrid_plugin(void);
/* The CMake function traygrid_plugin defines this, if it is given KERNELS. */
TG_EXPORT const tg_kernels* traygrid_kernels(void);

/* NOLINTEND(modernize-*, readability-identifier-naming) */
#endif
