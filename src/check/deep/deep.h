/* Reads every data file that a branch needs, each once, and compares it with its metadata. */
#pragma once

#include "check/branch.h"

/* Adds the rows of every branch to the monitor's total. */
void cp_check_announce_rows(cp_checker *checker);
CP_STATUS cp_check_deeply(cp_branch_check *branch, cpaimon_error *error);

/* In a table whose readers merge nothing: that no key of the latest snapshot shows twice. */
CP_STATUS cp_check_unique_keys(cp_branch_check *branch, cpaimon_error *error);
