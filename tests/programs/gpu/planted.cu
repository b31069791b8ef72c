/* One of everything, each with a length or size that the tests know. */
#include <cuda.h>
#include <pthread.h>

#include "spin.cuh"

enum {
	MEBIBYTE = 1 << 20,
	WORKERS = 4
};

namespace physics
{
template <typename Real> __global__ void advance(long microseconds)
{
	spin_on_device(microseconds);
}
} // namespace physics

__global__ void relax(long microseconds)
{
	spin_on_device(microseconds);
}

extern "C" __global__ void plain(long microseconds)
{
	spin_on_device(microseconds);
}

/* Loading a kernel at its first launch would add to the planted times. */
SEPARATE void warm_up()
{
	physics::advance<double><<<1, 1>>>(0);
	relax<<<1, 1>>>(0);
	plain<<<1, 1>>>(0);
	CHECK(cudaDeviceSynchronize());
}

SEPARATE void move_data()
{
	char *device, *host = (char *)calloc(8, MEBIBYTE);

	CHECK(cudaMalloc(&device, 16 * MEBIBYTE));
	CHECK(cudaMemcpy(device, host, 8 * MEBIBYTE, cudaMemcpyHostToDevice));
	CHECK(cudaMemset(device, 1, 4 * MEBIBYTE));
	CHECK(cudaMemcpy(device + 8 * MEBIBYTE, device, MEBIBYTE, cudaMemcpyDeviceToDevice));
	relax<<<1, 1>>>(30000);
	CHECK(cudaMemcpy(host, device, 2 * MEBIBYTE, cudaMemcpyDeviceToHost));
	CHECK(cudaFree(device));
	free(host);
}

SEPARATE void prepare(double seconds)
{
	volatile double sum = 0;

	for (double end = seconds_now() + seconds; seconds_now() < end;)
		for (int i = 0; i < 10000; i++)
			sum = sum + i;
}

/* Host and device take turns, so each waits for the other. */
SEPARATE void take_turns()
{
	for (int step = 0; step < 10; step++) {
		prepare(0.04);
		physics::advance<double><<<1, 1>>>(20000);
		CHECK(cudaDeviceSynchronize());
	}
}

/* The event is done after 10 ms, its stream after 30, and the other stream after 70. */
SEPARATE void wait_for_parts()
{
	cudaStream_t quick, slow;
	cudaEvent_t event;

	CHECK(cudaStreamCreate(&quick));
	CHECK(cudaStreamCreate(&slow));
	CHECK(cudaEventCreate(&event));
	plain<<<1, 1, 0, slow>>>(70000);
	relax<<<1, 1, 0, quick>>>(10000);
	CHECK(cudaEventRecord(event, quick));
	physics::advance<double><<<1, 1, 0, quick>>>(20000);
	CHECK(cudaEventSynchronize(event));
	CHECK(cudaStreamSynchronize(quick));
	CHECK(cudaDeviceSynchronize());
}

SEPARATE void replay_graph()
{
	cudaStream_t stream;
	cudaGraph_t graph;
	cudaGraphExec_t runnable;

	CHECK(cudaStreamCreate(&stream));
	CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
	relax<<<1, 1, 0, stream>>>(1000);
	relax<<<1, 1, 0, stream>>>(1000);
	plain<<<1, 1, 0, stream>>>(3000);
	CHECK(cudaStreamEndCapture(stream, &graph));
	CHECK(cudaGraphInstantiate(&runnable, graph));
	for (int i = 0; i < 5; i++)
		CHECK(cudaGraphLaunch(runnable, stream));
	CHECK(cudaStreamSynchronize(stream));
}

SEPARATE void use_driver()
{
	cudaFunction_t function;
	CUdeviceptr memory;
	long microseconds = 15000;
	void *arguments[] = { &microseconds };

	CHECK(cudaGetFuncBySymbol(&function, (void *)plain));
	CHECK(cuMemAlloc(&memory, 3 * MEBIBYTE));
	CHECK(cuLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL));
	CHECK(cuCtxSynchronize());
	CHECK(cuMemFree(memory));
}

SEPARATE void *work(void *)
{
	for (int i = 0; i < 50; i++)
		relax<<<1, 1, 0, cudaStreamPerThread>>>(500);
	CHECK(cudaStreamSynchronize(cudaStreamPerThread));
	return NULL;
}

int main()
{
	pthread_t workers[WORKERS];

	warm_up();
	move_data();
	take_turns();
	wait_for_parts();
	replay_graph();
	use_driver();
	for (pthread_t &worker : workers)
		CHECK(pthread_create(&worker, NULL, work, NULL));
	for (pthread_t worker : workers)
		CHECK(pthread_join(worker, NULL));
	puts("done");
}
