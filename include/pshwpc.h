/*
 * PerfSuite's counting library, as tarry provides it. Link with -lpshwpc. Counts are by thread.
 * PS_HWPC_CONFIG names the event list. Each call returns PS_SUCCESS or PS_FAILURE.
 */
#ifndef TARRY_PSHWPC_H
#define TARRY_PSHWPC_H

#include "perfsuite.h"

#ifdef __cplusplus
extern "C" {
#endif

int ps_hwpc_init(void);
int ps_hwpc_shutdown(void);

/* A start after a suspension resumes. */
int ps_hwpc_start(void);
int ps_hwpc_suspend(void);
int ps_hwpc_reset(void);

int ps_hwpc_read(long long *values);
int ps_hwpc_numevents(int *count);
int ps_hwpc_eventnames(char ***names); /* they last until the shutdown */

/* Both write PREFIX.PID.xml. The second also stops, and the next start is from 0. */
int ps_hwpc_xml_write(const char *prefix);
int ps_hwpc_stop(const char *prefix);

#ifdef __cplusplus
}
#endif
#endif
