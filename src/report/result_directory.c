#include "report/result_directory.h"

#include <unistd.h>

#include "base/file.h"
#include "format/experiment.h"
#include "model/store.h"
#include "report/provenance.h"

struct error *result_directory_claim(struct result_directory *directory, const char *path)
{
	directory->path = path;
	return directory_claim(path, &directory->unused);
}

struct error *result_directory_fill(struct result_directory *directory, const struct result *result,
				    const struct input_options *options)
{
	scoped(free_pointer) char *path = text_format("%s/" EXPERIMENT_RESULT, directory->path);

	if (!access(path, F_OK))
		return error_new("%s was written by something else meanwhile", path);
	TRY(store_write(path, result, &(struct provenance){ .recipe = recipe_of(options) }));
	directory->unused = false;
	return NULL;
}

void result_directory_release(struct result_directory *directory)
{
	if (directory->unused)
		rmdir(directory->path);
}
