/* The native methods of tarry.Counters. */
#include <jni.h>

#include "api/counters/library.h"

#define METHOD(type, name, ...)                                                \
	JNIEXPORT type JNICALL Java_tarry_Counters_##name(JNIEnv *java UNUSED, \
							  jclass class UNUSED, __VA_ARGS__)

static void throw_failure(JNIEnv *java, const char *kind)
{
	(*java)->ThrowNew(java, (*java)->FindClass(java, kind), tarry_counters_error());
}

static struct tarry_counters *set_of(jlong set)
{
	return (struct tarry_counters *)(intptr_t)set;
}

METHOD(jlong, open, jstring events)
{
	const char *text = (*java)->GetStringUTFChars(java, events, NULL);
	if (!text)
		return 0;

	struct tarry_counters *counters = tarry_counters_open(text);
	(*java)->ReleaseStringUTFChars(java, events, text);
	if (!counters)
		throw_failure(java, "java/lang/IllegalArgumentException");
	return (intptr_t)counters;
}

METHOD(jint, size, jlong set)
{
	return tarry_counters_size(set_of(set));
}

METHOD(jstring, name, jlong set, jint index)
{
	return (*java)->NewStringUTF(java, tarry_counters_name(set_of(set), index));
}

METHOD(void, control, jlong set, jint request)
{
	/* In the order of the class's constants. The one after these closes. */
	static int (*const requests[])(struct tarry_counters *) = { tarry_counters_start,
								    tarry_counters_stop,
								    tarry_counters_reset };

	if ((size_t)request >= COUNT_OF(requests))
		tarry_counters_close(set_of(set));
	else if (requests[request](set_of(set)))
		throw_failure(java, "java/lang/IllegalStateException");
}

METHOD(void, read, jlong set, jlongArray counts)
{
	long long values[TERM_LIMIT];

	if (tarry_counters_read(set_of(set), values))
		throw_failure(java, "java/lang/IllegalStateException");
	else
		(*java)->SetLongArrayRegion(java, counts, 0, tarry_counters_size(set_of(set)),
					    (const jlong *)values);
}

METHOD(jdouble, coverage, jlong set, jint index)
{
	return tarry_counters_coverage(set_of(set), index);
}
