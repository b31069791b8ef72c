/* Where tarry's parts are. The paths follow the running program, so an installation can move. */
#pragma once

#define INSTALLED_RUNTIME "libtarry.so"
#define INSTALLED_ANALYSIS "tarry-analysis"

/* The path of a file in PREFIX/lib/tarry, for a caller in PREFIX/bin. The caller frees it. */
char *installation_path(const char *name);
