/* The public cpaimon_check_report: a check's findings, spelled out. */
#pragma once

#include "check/checker.h"
#include "cpaimon/check.h"

typedef struct cp_reported {
  cpaimon_finding finding;
  cp_finding_kind kind;
  const cpaimon_affected *affected;
  size_t affected_count;
} cp_reported;

typedef struct cpaimon_check_report {
  cp_arena arena;
  cpaimon_check_summary summary;
  cp_reported *items;
  size_t count;
} cp_report;

/* It borrows nothing. */
CP_STATUS cp_report_create(const cp_checker *checker, cp_report **out, cpaimon_error *error);
/* Accepts NULL. */
void cp_report_destroy(cp_report *report);
