/*
 * How tarry gets into a JVM. Every way of starting one calls JNI_CreateJavaVM, so the agent needs
 * no option, and the JVM's arguments and environment stay the user's.
 */
#include <jvmti.h>
#include <string.h>

#include "runtime/core/calls.h"
#include "runtime/core/hook.h"
#include "runtime/core/process.h"
#include "runtime/core/scope.h"
#include "runtime/core/threads.h"
#include "runtime/jvm/describe.h"
#include "runtime/jvm/signal/layout.h"
#include "runtime/jvm/signal/walk.h"

static _Atomic uintptr_t collections;

/* Linux keeps only 15 bytes of a name. A thread may be renamed, so its end is asked too. */
static void JNICALL name_thread(jvmtiEnv *tool, JNIEnv *jni, jthread thread)
{
	jvmtiThreadInfo info;

	if ((*tool)->GetThreadInfo(tool, thread, &info) != JVMTI_ERROR_NONE)
		return;
	/* The main thread takes this name to wait for the others. */
	if (strcmp(info.name, "DestroyJavaVM") != 0)
		thread_record_name(info.name, NAME_IS_WHOLE);
	(*tool)->Deallocate(tool, (unsigned char *)info.name);
	(*jni)->DeleteLocalRef(jni, info.thread_group);
	(*jni)->DeleteLocalRef(jni, info.context_class_loader);
}

/* Classes are unloaded only by a collection, and their memory is reused only by a new class. */
static void JNICALL on_collection(jvmtiEnv *tool UNUSED)
{
	collections++;
}

static void JNICALL on_new_class(jvmtiEnv *tool UNUSED, JNIEnv *jni UNUSED, jthread thread UNUSED,
				 jclass class UNUSED)
{
	hotspot.class_generation = collections;
}

static bool start_agent(JavaVM *vm, JNIEnv *jni)
{
	static const jvmtiEvent events[] = { JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END,
					     JVMTI_EVENT_CLASS_LOAD,
					     JVMTI_EVENT_GARBAGE_COLLECTION_FINISH };
	jvmtiCapabilities needs = { .can_generate_garbage_collection_events = true };
	jvmtiEventCallbacks callbacks = { .ThreadStart = name_thread,
					  .ThreadEnd = name_thread,
					  .ClassLoad = on_new_class,
					  .GarbageCollectionFinish = on_collection };
	jvmtiEnv *tool;

	if ((*vm)->GetEnv(vm, (void **)&tool, JVMTI_VERSION_1_0) != JNI_OK ||
	    (*tool)->AddCapabilities(tool, &needs) ||
	    (*tool)->SetEventCallbacks(tool, &callbacks, sizeof callbacks))
		return false;
	for (size_t i = 0; i < COUNT_OF(events); i++)
		if ((*tool)->SetEventNotificationMode(tool, JVMTI_ENABLE, events[i], NULL))
			return false;
	name_thread(tool, jni, NULL);
	hotspot.unloads_in_pauses = *hotspot_switch("UseG1GC") ||
				    *hotspot_switch("UseParallelGC") ||
				    *hotspot_switch("UseSerialGC");
	return true;
}

static bool follow_frames_of(void *function)
{
	void *library = scope_open_at(function);

	if (!library || !hotspot_describe(library))
		return false;
	/* Otherwise compiled code says where it is only at safepoints, and samples would drift
	 * there. */
	*hotspot_switch("DebugNonSafepoints") = true;
	process.unwind_mixed = jvm_unwind;
	return true;
}

EXPORTED jint JNICALL JNI_CreateJavaVM(JavaVM **pvm, void **penv, void *args)
{
	__typeof__(JNI_CreateJavaVM) *real =
		scope_bind("JNI_CreateJavaVM", (uintptr_t)__builtin_return_address(0));

	if (!real)
		return JNI_ERR;
	if (!process_start())
		return real(pvm, penv, args);

	/* A JVM's locks are its own plumbing, and most of its threads are idle by design. */
	thread_become_helper();

	bool followed = process.unwind_mixed || follow_frames_of(real);
	jint status = real(pvm, penv, args);
	if (status == JNI_OK && !(followed && start_agent(*pvm, *penv))) {
		process.unwind_mixed = NULL;
		thread_note("Java methods have no names: the JVM is not a HotSpot with JVMTI that "
			    "this version of tarry knows.");
	}
	return status;
}
