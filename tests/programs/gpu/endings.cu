/* Runs 20 kernels of 1 ms, and then ends in the way that its argument names. */
#include <csignal>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

#include "spin.cuh"

__global__ void early(long microseconds)
{
	spin_on_device(microseconds);
}

__global__ void late(long microseconds)
{
	spin_on_device(microseconds);
}

/* The device is never without work, for three seconds. */
static void die_at_work()
{
	for (double end = seconds_now() + 3; seconds_now() < end;)
		late<<<1, 1>>>(200);
	raise(SIGKILL);
}

static void fork_and_wait()
{
	int status;

	if (fork() == 0)
		exit(0);
	wait(&status);
	CHECK(status);
}

int main(int, char **argv)
{
	std::string ending = argv[1];

	for (int i = 0; i < 20; i++)
		early<<<1, 1>>>(1000);
	CHECK(cudaDeviceSynchronize());
	if (ending == "_exit")
		_exit(0);
	if (ending == "exec")
		execlp("true", "true", nullptr);
	if (ending == "kill")
		die_at_work();
	if (ending == "fork")
		fork_and_wait();
	if (ending == "reset")
		CHECK(cudaDeviceReset());
	late<<<1, 1>>>(ending == "unfinished" ? 1000000 : 1000);
	if (ending != "unfinished")
		CHECK(cudaDeviceSynchronize());
}
