/* How many cores, how much memory and how many file descriptors the process may use. */
#pragma once

#include "base/status.h"

/* The lesser of the process's CPU affinity and its cgroup's quota. Quotas are read once for a
 * process. */
int cp_core_count(void);
/* `usual`, or the `parts`th part of the machine's or the cgroup's memory if that is less. */
size_t cp_memory_share(size_t usual, size_t parts);
/* Gives freed heap memory back to the system. glibc keeps it in a heap for each thread, where other
 * threads cannot use it. */
void cp_trim_heaps(void);

int cp_descriptor_limit(void);
/* Whether errno's `code` says that descriptors ran out. */
bool cp_means_no_descriptor(int code);
/* Whether hardly a descriptor is left. Explains the failure of a call that gives no reason. */
bool cp_descriptors_are_used_up(void);
CP_STATUS cp_fail_no_descriptor(cpaimon_error *error);
