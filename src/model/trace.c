#include "model/trace.h"

void trace_release(struct trace *trace)
{
	if (trace->importer)
		trace->release_importer(trace->importer);
	vector_each(group, &trace->groups)
		vector_release(&group->ranks);
	vector_release(&trace->groups);
	*trace = (struct trace){ 0 };
}
