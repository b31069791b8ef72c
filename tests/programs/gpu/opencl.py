"""Five kernels through PyOpenCL, whose module holds the loader privately."""

import numpy
import pyopencl

context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
queue = pyopencl.CommandQueue(context)
values = numpy.ones(1000, numpy.int32)
buffer = pyopencl.Buffer(context, pyopencl.mem_flags.READ_WRITE, values.nbytes)
source = "kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }"
twice = pyopencl.Program(context, source).build().twice

pyopencl.enqueue_copy(queue, buffer, values)
for _ in range(5):
    twice(queue, values.shape, None, buffer)
pyopencl.enqueue_copy(queue, values, buffer)
print(values[0], queue.properties)
