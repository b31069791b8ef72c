/*
 * The names that other tools give their output, which a script's later steps rely on. Each function
 * completes a translation that has operands, and leaves a name that the user gave.
 */
#pragma once

#include "switch/translate.h"

void name_measurements(struct translation *translation); /* hpctoolkit-APP-measurements[-JOB] */
void name_database(struct translation *translation);	 /* hpctoolkit-APP-database[-JOB] */
void name_archive(struct translation *translation); /* scorep_APP_RANKS[xTHREADS]_sum or _trace */
void name_score(struct translation *translation);   /* DIR/scorep.score[_FILTER] */
void name_counts(struct translation *translation);  /* PREFIX.NUMBER.xml */
