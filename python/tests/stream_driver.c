/* The stand-in driver, which here prints what is asked of each stream. */
#define cuLaunchKernel quiet_launch
#define cuStreamSynchronize quiet_synchronize
#define cuStreamWaitEvent quiet_wait
#define cuEventRecord quiet_record
#include "stand_in_driver.c"
#undef cuLaunchKernel
#undef cuStreamSynchronize
#undef cuStreamWaitEvent
#undef cuEventRecord

int cuLaunchKernel(void *function, int x, int y, int z, int width, int height, int depth, int shared, long stream) {
    return dprintf(1, "launch %ld\n", stream), 0;
}

int cuStreamSynchronize(long stream) { return dprintf(1, "synchronize %ld\n", stream), 0; }
int cuEventRecord(void *event, long stream) { return dprintf(1, "record %ld\n", stream), 0; }
int cuStreamWaitEvent(long stream) { return dprintf(1, "wait %ld\n", stream), 0; }
