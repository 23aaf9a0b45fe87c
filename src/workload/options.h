/* A workload's own options. A list of them ends with SPW_OPTION_END. */
#ifndef WORKLOAD_OPTIONS_H
#define WORKLOAD_OPTIONS_H

#include "workload/workload.h"

/* Refuses a list that no command line could satisfy. `owner` is the workload's name. */
CHECKED bool options_validate(const spw_option *options, const char *owner, failure *error);

const spw_option *options_find(const spw_option *options, const char *name);
void options_print(const spw_option *options, FILE *stream);

/* Adds an ENTRY_OPTION for each that is given. Numbers are stored in one spelling. */
CHECKED bool options_parse(const spw_option *options, const word_list *words, problem *parsed,
                           failure *error);

/* Refuses, naming the first difference. */
CHECKED bool options_check_same(const problem *stored, const problem *parsed, failure *error);

#endif
