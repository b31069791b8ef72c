/* Starts a JVM in a library that it is linked to, and runs planted.Shares there. */
#include <jni.h>

int main(int argc, char **argv)
{
	JavaVMOption option = { argv[1] };
	JavaVMInitArgs settings = { JNI_VERSION_1_8, 1, &option };
	JavaVM *vm;
	JNIEnv *jni;

	if (argc != 4 || JNI_CreateJavaVM(&vm, (void **)&jni, &settings) != JNI_OK)
		return 1;
	jclass class = (*jni)->FindClass(jni, "planted/Shares");
	jmethodID method = (*jni)->GetStaticMethodID(jni, class, "main", "([Ljava/lang/String;)V");
	jobjectArray words =
		(*jni)->NewObjectArray(jni, 2, (*jni)->FindClass(jni, "java/lang/String"), NULL);

	for (int i = 0; i < 2; i++)
		(*jni)->SetObjectArrayElement(jni, words, i,
					      (*jni)->NewStringUTF(jni, argv[2 + i]));
	(*jni)->CallStaticVoidMethod(jni, class, method, words);
	return (*vm)->DestroyJavaVM(vm);
}
