#include "commit/turn.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/platform/clock.h"
#include "base/platform/random.h"
#include "meta/folders.h"

enum {
  VERSION = 1,
  MARGIN_MILLIS = 250,
  LONGEST_TURN_MILLIS = 30000, /* So long can a writer that was killed hold up the others. */
  LONGEST_PAUSE_MILLIS = 200
};

/* The file holds these numbers after the version, between spaces. */
enum { BEGAN, TOKEN, ASKED, LENGTH, FIELD_COUNT };

typedef struct request {
  bool exists;
  int64_t fields[FIELD_COUNT];
} request;

cpaimon_status cp_turn_begin(cp_committer *committer, cp_arena *arena, cp_turn *out,
                             cpaimon_error *error) {
  const cp_stored_table *table = committer->state.table;
  *out = (cp_turn){committer, .began_millis = cp_now_millis()};
  if (committer->held_turn != NULL) {
    *out = *committer->held_turn;
    return CPAIMON_OK;
  }
  /* Only the removal of orphans lists the manifest folder. */
  out->location = CP_TRY_ALLOC(cp_arena_format(arena, "%s/manifest/.turn-%s", table->location,
                                               table->branch != NULL ? table->branch : "main"),
                               error);
  return cp_random_bytes(&out->token, sizeof out->token, error);
}

static void start_reading(const cp_turn *turn, cpaimon_monitor *monitor, cp_small_file *file) {
  if (cp_small_file_fetch(turn->committer->state.table, monitor, file, NULL, "%s",
                          turn->location) != CPAIMON_OK) {
    cp_small_file_destroy(file);
    *file = (cp_small_file){0};
  }
}

static request finish_reading(cp_small_file *file) {
  request found = {0};
  char text[128] = "";
  if (file->source != NULL && cp_small_file_await(file, NULL) == CPAIMON_OK && file->exists) {
    cp_copy(text, file->bytes.data, CP_MIN(file->bytes.size, sizeof text - 1));
  }
  cp_small_file_destroy(file);
  const char *rest = text;
  cp_bytes word;
  int64_t version;
  found.exists =
      cp_take_item(&rest, ' ', &word) && cp_parse_int64(word, &version) && version == VERSION;
  for (size_t i = 0; i < FIELD_COUNT && found.exists; i++) {
    found.exists = cp_take_item(&rest, ' ', &word) && cp_parse_int64(word, &found.fields[i]) &&
                   found.fields[i] >= 0;
  }
  return found;
}

static request read_request(const cp_turn *turn, cpaimon_monitor *monitor) {
  cp_small_file file = {0};
  start_reading(turn, monitor, &file);
  return finish_reading(&file);
}

static bool is_older(const cp_turn *turn, const request *other) {
  if (!other->exists) return false;
  if (other->fields[BEGAN] != turn->began_millis) return other->fields[BEGAN] < turn->began_millis;
  return other->fields[TOKEN] < turn->token;
}

static void remove_request(const cp_turn *turn) {
  cp_ignore(cp_io_delete(turn->committer->state.table->io, turn->location, NULL, NULL));
}

/* Clocks differ between machines, so a turn also ends by the time that we have watched it. */
static CP_STATUS wait_while_older(const cp_turn *turn, request other, cpaimon_monitor *monitor,
                                  cpaimon_error *error) {
  int64_t first_seen = cp_monotonic_millis();
  while (is_older(turn, &other)) {
    int64_t watched = cp_monotonic_millis() - first_seen;
    int64_t age = CP_MAX(watched, cp_now_millis() - other.fields[ASKED]);
    if (age >= CP_MIN(other.fields[LENGTH], LONGEST_TURN_MILLIS)) {
      remove_request(turn);
      break;
    }
    CP_TRY(cp_monitor_sleep(monitor, 1 + CP_MIN(watched / 8, LONGEST_PAUSE_MILLIS), error));
    request next = read_request(turn, monitor);
    if (memcmp(next.fields, other.fields, sizeof next.fields) != 0)
      first_seen = cp_monotonic_millis();
    other = next;
  }
  return CPAIMON_OK;
}

cpaimon_status cp_turn_await_and_refresh(cp_turn *turn, cpaimon_monitor *monitor,
                                         cpaimon_error *error) {
  cp_small_file file = {0};
  start_reading(turn, monitor, &file); /* Its round trip overlaps those of the refresh. */
  cpaimon_status status = cp_committer_refresh(turn->committer, monitor, error);
  request other = finish_reading(&file);
  if (status != CPAIMON_OK || !is_older(turn, &other)) return status;
  CP_TRY(wait_while_older(turn, other, monitor, error));
  return cp_committer_refresh(turn->committer, monitor, error);
}

void cp_turn_ask(cp_turn *turn, int64_t round_millis, cpaimon_monitor *monitor) {
  int64_t millis = 3 * round_millis + MARGIN_MILLIS;
  request other = read_request(turn, monitor);
  if (is_older(turn, &other)) return;
  char text[128];
  (void)snprintf(text, sizeof text, "%d %" PRId64 " %" PRIu32 " %" PRId64 " %" PRId64, VERSION,
                 turn->began_millis, turn->token, cp_now_millis(), millis);
  turn->has_asked = true;
  cp_ignore(cp_io_put(turn->committer->state.table->io, turn->location, CP_UPLOAD_REPLACE,
                      cp_bytes_of_text(text), monitor, NULL));
}

cpaimon_status cp_committer_hold_turn(cp_committer *committer, int64_t round_millis,
                                      cpaimon_monitor *monitor, cpaimon_error *error) {
  if (committer->held_turn == NULL) {
    cp_turn *turn = CP_TRY_ALLOC(CP_ARENA_NEW(&committer->arena, cp_turn, 1), error);
    CP_TRY(cp_turn_begin(committer, &committer->arena, turn, error));
    committer->held_turn = turn;
  }
  cp_turn_ask(committer->held_turn, round_millis, monitor);
  return CPAIMON_OK;
}

void cp_committer_end_turn(cp_committer *committer) {
  if (committer->held_turn != NULL) cp_turn_end(committer->held_turn);
  committer->held_turn = NULL;
}

void cp_turn_end(cp_turn *turn) {
  if (!turn->has_asked) return;
  request last = read_request(turn, NULL);
  if (last.exists && last.fields[TOKEN] == turn->token) remove_request(turn);
}
