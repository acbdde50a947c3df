/* A tag's file is a snapshot's, perhaps with two more members that say how long it is kept. */
#pragma once

#include "base/containers/buffer.h"
#include "meta/json.h"
#include "meta/snapshot.h"

#define CP_TAG_CREATE_TIME "tagCreateTime"
#define CP_TAG_TIME_RETAINED "tagTimeRetained"

/* These two read those members. For one that is absent or malformed, they give INT64_MIN and -1. */
int64_t cp_tag_create_millis(const json_t *json);
int64_t cp_tag_retained_millis(const json_t *json);

/* When the tag expires; INT64_MAX for never. `modified_millis` is its file's time, or 0. */
CP_STATUS cp_tag_deadline(const cp_snapshot *tag, int64_t modified_millis, int64_t *out,
                          cpaimon_error *error);

/* Appends the file of a snapshot or tag, without those members. */
CP_STATUS cp_tag_format_plain(const cp_snapshot *source, cp_buffer *out, cpaimon_error *error);
/* Appends it with new ones. */
CP_STATUS cp_tag_format_expiring(const cp_snapshot *source, int64_t now_millis,
                                 int64_t retained_millis, cp_buffer *out, cpaimon_error *error);
