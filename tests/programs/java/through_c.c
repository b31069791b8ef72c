#include <jni.h>

static __attribute__((noinline)) jlong spin_in_c(jint count)
{
	volatile jlong sum = 0;

	for (jint i = 0; i < 4 * count; i++)
		sum += i;
	return sum;
}

JNIEXPORT jlong JNICALL Java_planted_Shares_throughC(JNIEnv *jni, jclass class, jint count)
{
	jmethodID method = (*jni)->GetStaticMethodID(jni, class, "calledBack", "(I)J");
	jlong sum = spin_in_c(count);

	return sum + (*jni)->CallStaticLongMethod(jni, class, method, count);
}
