/* The structs of Arrow's C data and C stream interfaces, under the guards that those
 * specifications fix so that any other definition can stand in. */
#ifndef CPAIMON_ARROW_ABI_H
#define CPAIMON_ARROW_ABI_H

#include "cpaimon/error.h"

CPAIMON_BEGIN_DECLS

#ifndef ARROW_C_DATA_INTERFACE
#define ARROW_C_DATA_INTERFACE

#define ARROW_FLAG_DICTIONARY_ORDERED 1
#define ARROW_FLAG_NULLABLE 2
#define ARROW_FLAG_MAP_KEYS_SORTED 4

struct ArrowSchema {
  const char *format;
  const char *name;
  const char *metadata;
  int64_t flags;
  int64_t n_children;
  struct ArrowSchema **children;
  struct ArrowSchema *dictionary;
  void (*release)(struct ArrowSchema *);
  void *private_data;
};

struct ArrowArray {
  int64_t length;
  int64_t null_count;
  int64_t offset;
  int64_t n_buffers;
  int64_t n_children;
  const void **buffers;
  struct ArrowArray **children;
  struct ArrowArray *dictionary;
  void (*release)(struct ArrowArray *);
  void *private_data;
};

#endif

#ifndef ARROW_C_STREAM_INTERFACE
#define ARROW_C_STREAM_INTERFACE

struct ArrowArrayStream {
  int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
  int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
  const char *(*get_last_error)(struct ArrowArrayStream *);
  void (*release)(struct ArrowArrayStream *);
  void *private_data;
};

#endif

/** Why `get_next` failed, more finely than its errno value says. CPAIMON_OK if it has not failed,
 *  and CPAIMON_INVALID for a stream that this library did not make. */
CPAIMON_API cpaimon_status cpaimon_arrow_stream_status(const struct ArrowArrayStream *stream);

CPAIMON_END_DECLS
#endif
