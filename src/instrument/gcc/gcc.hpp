/* GCC's headers. They need this order, and forbid the C++ library's after them. */
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

/* clang-format off */
#include <gcc-plugin.h>
#include <plugin-version.h>
#include <tree.h>
#include <context.h>
#include <tree-pass.h>
#include <basic-block.h>
#include <function.h>
#include <gimple.h>
#include <gimple-iterator.h>
#include <ssa.h>
#include <tree-into-ssa.h>
#include <tree-cfg.h>
#include <cgraph.h>
#include <stringpool.h>
#include <attribs.h>
#include <stor-layout.h>
#include <diagnostic-core.h>
#include <target.h>
#include <cfghooks.h>
/* clang-format on */
