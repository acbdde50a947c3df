/* The files that a table needs, and which snapshots, tags and changelogs need each. Those three are
 * called roots. Files and roots go by their numbers. */
#pragma once

#include "base/containers/buffer.h"
#include "base/containers/interner.h"
#include "maintain/reach/roots.h"

#define CP_LIST_OF(type) \
  struct {               \
    type *items;         \
    size_t count;        \
    size_t capacity;     \
  }

typedef CP_LIST_OF(uint32_t) cp_numbers;
CP_STATUS cp_numbers_add(cp_numbers *numbers, uint32_t number, cpaimon_error *error);

#define CP_NO_FILE UINT32_MAX

typedef struct cp_checked_root {
  cp_root_kind kind;
  bool is_latest;
  const char *branch;
  const char *tag; /* NULL unless it is one. */
  int64_t id;
  int64_t last_id;       /* Above `id` only where one root stands for a gap in the history. */
  cp_snapshot *snapshot; /* Owned. NULL if it is lost or cannot be read. */
  uint32_t file;
} cp_checked_root;

typedef struct cp_needed_file {
  const char *role;  /* Such as "data file". */
  int64_t size;      /* As the metadata gives it; -1 if it gives none. */
  int64_t real_size; /* -1 until the file is found on storage. */
  uint32_t directory;
  uint32_t last_use; /* A position in `uses` plus one, or 0. */
  uint32_t failure;  /* The position plus one of the finding that it cannot be read, or 0. */
  bool is_settled;   /* Reading it has told all, so no listing is asked for it. */
  bool is_announced; /* Its rows count in the progress of a deep check. */
  bool is_verified;  /* Its contents. */
} cp_needed_file;

/* Whether it is there, has the right size, and no read of it has failed. */
static inline bool cp_file_is_sound(const cp_needed_file *file) {
  return file->real_size >= 0 && file->failure == 0;
}

/* Consecutive roots that need a file. */
typedef struct cp_file_use {
  uint32_t first_root;
  uint32_t last_root;
  uint32_t previous; /* As `last_use`. */
} cp_file_use;

/* A zeroed one is empty. */
typedef struct cp_inventory {
  CP_LIST_OF(cp_checked_root) roots;
  CP_LIST_OF(cp_needed_file) files;
  CP_LIST_OF(cp_file_use) uses;
  cp_interner directories;
  cp_interner names; /* By file: its directory's number, then its name. */
  cp_buffer scratch;
} cp_inventory;

/* Gives the number of the file at `location`, which is added if it is new. */
CP_STATUS cp_inventory_add(cp_inventory *inventory, const char *location, const char *role,
                           uint32_t *file, cpaimon_error *error);
CP_STATUS cp_inventory_use(cp_inventory *inventory, uint32_t file, uint32_t first_root,
                           uint32_t last_root, cpaimon_error *error);

cp_bytes cp_inventory_name(const cp_inventory *inventory, uint32_t file);
/* Appends the file's location. */
void cp_inventory_locate(const cp_inventory *inventory, uint32_t file, cp_buffer *out);
/* Sets the bit of each root that needs the file. */
void cp_inventory_mark_users(const cp_inventory *inventory, uint32_t file, uint64_t *roots);

void cp_inventory_destroy(cp_inventory *inventory);
