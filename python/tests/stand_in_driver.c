/* A CUDA driver with two GPUs, whose memory is the host's and whose kernels do nothing.
 *
 * STAND_IN_<function>=<code> makes that function fail. An illegal address is sticky, as in CUDA.
 * STAND_IN_BUSY=<ordinal> is a GPU that gives no context. Each launch prints its GPU's ordinal.
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { INVALID_VALUE = 1, DEVICES_UNAVAILABLE = 46, ILLEGAL_ADDRESS = 700 };

static int is_lost;
static _Thread_local intptr_t current;

static int outcome(const char *variable) {
    int code = getenv(variable) ? atoi(getenv(variable)) : 0;
    is_lost |= code == ILLEGAL_ADDRESS;
    return is_lost ? ILLEGAL_ADDRESS : code;
}

#define CALL(name, parameters, effect) \
    int name parameters { effect; return outcome("STAND_IN_" #name); }

int cuGetErrorName(int code, const char **text) {
    *text = code == ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : NULL;
    return *text ? 0 : INVALID_VALUE;
}

int cuGetErrorString(int code, const char **text) {
    *text = code == ILLEGAL_ADDRESS ? "an illegal memory access" : NULL;
    return *text ? 0 : INVALID_VALUE;
}

int cuDevicePrimaryCtxRetain(intptr_t *context, int device) {
    *context = device + 1;
    return getenv("STAND_IN_BUSY") && atoi(getenv("STAND_IN_BUSY")) == device ? DEVICES_UNAVAILABLE : outcome("");
}

int cuCtxPushCurrent_v2(intptr_t context) { return current = context, 0; }
int cuCtxPopCurrent_v2(void *context) { return current = 0; }

CALL(cuInit, (unsigned flags), )
CALL(cuDeviceGetCount, (int *count), *count = 2)
CALL(cuDeviceGet, (int *device, int ordinal), *device = ordinal)
CALL(cuDeviceGetAttribute, (int *value, int attribute, int device), *value = 9)
CALL(cuDeviceGetName, (char *name, int len, int device), snprintf(name, len, "Stand-in %d", device))
CALL(cuDeviceTotalMem_v2, (size_t *bytes, int device), *bytes = 1 << 30)
CALL(cuCtxSynchronize, (void), )
CALL(cuModuleLoadDataEx, (intptr_t *module), *module = 1)
CALL(cuModuleGetFunction, (intptr_t *function), *function = 1)
CALL(cuMemAlloc_v2, (void **address, size_t bytes), *address = aligned_alloc(256, bytes))
CALL(cuMemHostAlloc, (void **address, size_t bytes), *address = aligned_alloc(256, bytes))
CALL(cuMemFree_v2, (void *address), free(address))
CALL(cuMemFreeHost, (void *address), free(address))
CALL(cuMemcpyAsync, (void *to, void *from, size_t bytes), memcpy(to, from, bytes))
CALL(cuMemsetD32Async, (void *address, unsigned value, size_t words), memset(address, value, 4 * words))
CALL(cuStreamCreate, (intptr_t *stream), *stream = 16)
CALL(cuStreamDestroy_v2, (void *stream), )
CALL(cuStreamSynchronize, (void *stream), )
CALL(cuStreamWaitEvent, (void *stream), )
CALL(cuEventCreate, (intptr_t *event), *event = 1)
CALL(cuEventRecord, (void *event), )
CALL(cuEventDestroy_v2, (void *event), )
CALL(cuLaunchKernel, (void *function), dprintf(1, "%d\n", (int)current - 1))
