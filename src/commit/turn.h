/* Keeps a slow writer from losing every race. One that keeps losing leaves a small file that asks
 * for a turn, and commits that began later wait for it. It is only advice: no result depends on it,
 * so a failure to read or write the file is passed over. */
#pragma once

#include "commit/context.h"

/* One commit's place in the queue. */
typedef struct cp_turn {
  cp_committer *committer;
  const char *location;
  int64_t began_millis;
  uint32_t token; /* Breaks ties. */
  bool has_asked;
} cp_turn;

CP_STATUS cp_turn_begin(cp_committer *committer, cp_arena *arena, cp_turn *out,
                        cpaimon_error *error);
/* Refreshes the committer, once no older commit is asking for a turn. */
CP_STATUS cp_turn_await_and_refresh(cp_turn *turn, cpaimon_monitor *monitor, cpaimon_error *error);
/* Asks the others to wait, for a few times as long as one try has taken. */
void cp_turn_ask(cp_turn *turn, int64_t round_millis, cpaimon_monitor *monitor);
void cp_turn_end(cp_turn *turn);
